namespaces:
  team-a: root.a
  team-b: root.b
policy: |
  grace = 60
  dimensions = ["cpu", "memory", "nvidia.com/gpu"]

  [plugins.capacity]
  [plugins.leastloss]

  [queues."root.a"]
  guarantee = "50%"

  [queues."root.b"]
  guarantee = "50%"
