"""What the tracker node does, in plain Python: no ROS is imported here."""
