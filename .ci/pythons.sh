# Environments without ROS, with the oldest and the newest versions that bitrack supports.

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

# Makes .venv-oldest or .venv-newest.
install_without_ros() {
  local minor python venv=.venv-$1
  if [[ $1 == oldest ]]; then
    read -r minor python < <(pythons | head -n 1)
    [[ $minor == 10 ]] || { echo ".ci/run needs Python 3.10, on the PATH or in pyenv" >&2; return 1; }
  else
    read -r minor python < <(pythons | tail -n 1)
  fi
  "$python" -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --no-compile --requirement ".ci/$1.txt" ".[test]"
  "$venv/bin/pip" list 2>/dev/null | grep -iE '^(numpy|scipy|opencv|rosbags)'
}
