"""Images, videos, bags, annotations and drawing. Nothing here imports ROS."""
