from control_plane import until


def test_a_small_job_moves_to_make_room_for_a_pod_that_needs_its_whole_node(world):
    world.policy(plugins="[plugins.capacity]\n[plugins.leastloss]\nmove_within = 3600")
    world.node("n1", 4)
    world.job("team-a", "small")
    world.enforce()
    [before] = until(lambda: world.running("team-a"))
    world.node("n2", 4)
    world.submit("team-a", "bare", 2, nodeSelector={"name": "n2"})
    until(lambda: "bare" in world.running("team-a"))

    world.submit("team-b", "large", 4)
    [after] = until(lambda: world.running("team-a") - {before, "bare"})
    until(lambda: world.running("team-b"))
    assert world.pods("team-a")[after]["spec"]["nodeName"] == "n2"
    assert world.pods("team-b")["large"]["spec"]["nodeName"] == "n1"
    assert "it moves to n2" in world.events("team-a", "GivingWay")[before][0]
