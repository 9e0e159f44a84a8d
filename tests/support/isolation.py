"""What the tests of a seat's isolation share."""

from support.replies import critique

SECRET = "never-to-be-seen"


def two_rounds(world, vendor, attempts, **arguments):
    """Make the same attempts on a first and on a resumed turn. Returns what the tools answered."""
    api = world.apis[vendor]
    api.script(*attempts, critique("REVISE"), *attempts, critique())
    client = world.connect()
    client.debate(vs=vendor, **arguments)
    result = client.call("debate_respond", proposal="It is, really.")
    assert result.get("outcome") == "consensus", result
    return api.requests[-1].outputs


def tool(name, **arguments):
    return {"tool": {"name": name, "input": {key: str(value) for key, value in arguments.items()}}}
