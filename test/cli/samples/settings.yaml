/**:
  ros__parameters:
    method: bi2dpca
    seed: 3
