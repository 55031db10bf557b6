"""The trackers and their parts: numpy in, `Estimate` out. No ROS, no files, no printing."""
