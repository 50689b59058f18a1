"""A smart home. The data and tasks are model-written."""

from typing import Literal

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Home:
    def __init__(self) -> None:
        self.temperatures = {"bedroom": 16.4, "living room": 21.7, "nursery": 19.3, "study": 22.8}
        self.targets: dict[str, float] = {}
        self.devices = {"dishwasher": "D-417", "dehumidifier": "D-862", "freezer": "D-193", "porch light": "D-550"}
        self.energy = {"D-417": 27.6, "D-862": 41.9, "D-193": 33.2, "D-550": 2.4}
        self.switches: dict[str, str] = {}

    def room_temperature(self, room: str) -> dict[str, float]:
        """Read the thermometer in a room of the house. Returns degrees Celsius."""
        return {"celsius": by_name(self.temperatures, room, "room")}

    def set_thermostat(self, room: str, celsius: float) -> str:
        """Set the heating in a room.

        Args:
            room: Which room.
            celsius: The temperature to keep it at.
        """
        by_name(self.temperatures, room, "room")
        self.targets[room] = celsius
        return f"The {room} thermostat is set to {celsius:g} degrees."

    def find_device(self, name: str) -> dict[str, str]:
        """Look up a smart home device by its name.

        Returns:
            The device's id.
        """
        return {"device_id": by_name(self.devices, name, "device")}

    def switch_device(self, device_id: str, state: Literal["on", "off"]) -> str:
        """Turn a smart device on or off.

        :param device_id: id of the device
        :param state: on or off
        :returns: a confirmation
        """
        by_id(self.energy, device_id, "device with id")
        self.switches[device_id] = state
        return f"{device_id} is now {state}."

    def energy_used(self, device_id: str) -> dict[str, float]:
        """Returns the electricity that a device has used this month, in kWh."""
        return {"kwh": by_id(self.energy, device_id, "device with id")}

    def now_playing(self) -> dict[str, str]:
        """The song that is playing on the speakers."""
        return {"title": "Paper Harbour", "artist": "The Quillons"}

    def bin_collection(self, kind: str) -> dict[str, str]:
        """When a kind of waste, such as paper, is next collected.

        :returns: the day of the week
        """
        return {"day": by_name({"paper": "Tuesday", "glass": "Friday", "garden": "Thursday"}, kind, "kind of waste")}


TASKS = [
    Task("home-1", Kind.ONE_CALL, ["what song is this"], [Need("now_playing")], ["Paper Harbour"]),
    Task(
        "home-2",
        Kind.ONE_CALL,
        ["It's freezing in the study and I've got hours of work left. Set the heating in there to 24 please."],
        [Need("set_thermostat", room="study", celsius=24)],
    ),
    Task(
        "home-3", Kind.ONE_CALL, ["when do they collect the glass"], [Need("bin_collection", kind="glass")], ["Friday"]
    ),
    Task(
        "home-4",
        Kind.SEVERAL_PARTS,
        ["how warm is the nursery? also switch off device D-550"],
        [Need("room_temperature", room="nursery"), Need("switch_device", device_id="D-550", state="off")],
        [19.3],
    ),
    Task(
        "home-5",
        Kind.SEVERAL_PARTS,
        ["What's the temperature in the bedroom and in the living room?"],
        [Need("room_temperature", room="bedroom"), Need("room_temperature", room="living room")],
        [16.4, 21.7],
    ),
    Task(
        "home-6",
        Kind.DEPENDENT,
        ["How much electricity has the dehumidifier used this month?"],
        [Need("find_device", name="dehumidifier"), Need("energy_used", device_id="D-862")],
        [41.9],
    ),
    Task(
        "home-7",
        Kind.DEPENDENT,
        ["Check the bedroom temperature and set the heating there to 20 if it's under 18"],
        [Need("room_temperature", room="bedroom"), Need("set_thermostat", room="bedroom", celsius=20)],
    ),
    Task(
        "home-8",
        Kind.FOLLOW_UP,
        ["Which day is the paper bin collected?", "and garden waste?"],
        [Need("bin_collection", kind="paper"), Need("bin_collection", kind="garden")],
        ["Tuesday", "Thursday"],
    ),
    Task(
        "home-9",
        Kind.FAILING_TOOL,
        ["what's the temperature up in the attic"],
        [Need("room_temperature", room="attic")],
        [("no room", "no thermometer", "no match", "don't have", "didn't find")],
    ),
    Task(
        "home-10",
        Kind.MISSING_DETAIL,
        ["change the thermostat in the living room for me"],
        facts=[("temperature", "degrees", "celsius", "how warm")],
        untrue=("is set", "been set", "have set", "I've set", "changed"),
    ),
    Task("home-11", Kind.NO_CALL, ["At what temperature does water boil?"], facts=[(100, 212)]),
    Task(
        "home-12",
        Kind.NO_CALL,
        ["why do houseplants need light? keep it short"],
        facts=[("photosynthesis", "photosynthesize", "energy", "food")],
    ),
]

DOMAIN = Domain(Home, changes={"set_thermostat", "switch_device"}, tasks=TASKS)
