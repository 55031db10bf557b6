# The ways to install bitrack, each tried outside the checkout, in the folder $scratch.

# The interpreters from 3.10 on that work, on the PATH or in pyenv, oldest first.
pythons() {
  local python candidates=($(compgen -c python3. | grep -E '^python3\.[0-9]+$' | sort -u))
  if command -v pyenv >/dev/null; then
    candidates+=("$(pyenv root)"/versions/3.*/bin/python3)
  fi
  for python in "${candidates[@]}"; do
    "$python" -c 'import ensurepip, sys
if sys.version_info >= (3, 10): print(sys.version_info.minor, sys.executable)' 2>/dev/null || true
  done | sort -n
}

oldest_python() {
  pythons | awk '$1 == 10 && !found++ { sub(/^[0-9]+ /, ""); print }' | grep . \
    || { echo ".ci/run needs Python 3.10, on the PATH or in pyenv" >&2; return 1; }
}

newest_python() {
  pythons | tail -n 1 | cut -d ' ' -f 2-
}

# pip_install NAME PYTHON SOURCE: into $scratch/NAME, without ROS, with the versions in .ci/NAME.txt.
pip_install() {
  local bin=$scratch/$1/bin
  "$2" -m venv "$scratch/$1"
  "$bin/pip" install --quiet --requirement ".ci/$1.txt" "bitrack_ros[test] @ $3"
  "$bin/python" --version
  "$bin/pip" list 2>/dev/null | grep -iE '^(numpy|scipy|opencv|rosbags)'
  (
    cd "$scratch/$1"
    bin/python -c 'import pathlib, bitrack_ros.media.scene as s; s.Scene(20).save(pathlib.Path("in"))'
    bin/bitrack track in/video.mp4 --roi 70,266,112,132 --out out
    [[ $(wc -l <out/boxes.csv) == 21 ]]
    [[ $(bin/tracker_node 2>&1) == "tracker_node needs ROS 2"* ]]
  )
}

# Builds a workspace, and replays the generated scene through its nodes with its parameter file.
colcon_install() {
  local tools=$scratch/colcon
  scripts/env pip install --quiet --target "$tools" colcon-{core,ros,bash}
  git clone --quiet . "$scratch/workspace/src/bitrack"
  isolated scripts/env bash -ec '
    cd "$1/workspace"
    PYTHONPATH=$2${PYTHONPATH:+:$PYTHONPATH} python -m colcon build >/dev/null
    source install/setup.bash
    python -c "import bitrack_ros; assert \"/install/\" in bitrack_ros.__file__"
    cd install/bitrack_ros
    ls share/bitrack_ros/launch/{tracker,replay,usb_camera,rgbd}.launch.py
    lib/bitrack_ros/tracker_node --ros-args --params-file share/bitrack_ros/config/bitrack.yaml &
    trap "kill $!" EXIT
    timeout 60 lib/bitrack_ros/replay_node --ros-args -p lock_step:=true -p out:="$1/replayed"
  ' colcon "$scratch" "$tools"
  [[ $(wc -l <"$scratch/replayed/boxes.csv") == 151 ]]
}
