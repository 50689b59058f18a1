"""A firm's delivery vans. The data and tasks are model-written."""

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Fleet:
    def __init__(self) -> None:
        self.drivers = {"Tomasz Wolny": "KX-418", "Amara Obi": "RD-952", "Lucia Ferrer": "MB-237"}
        self.odometers = {"KX-418": 84216, "RD-952": 131870, "MB-237": 27593}
        self.places = {"KX-418": "Alder Quay", "RD-952": "Finch Lane", "MB-237": "Corbel Street"}

    def van_for_driver(self, driver: str) -> dict[str, str]:
        """Find the van that a driver is using.

        Args:
            driver (str): The driver's name.

        Returns:
            dict: The van's licence plate.
        """
        return {"plate": by_name(self.drivers, driver, "driver")}

    def locate_van(self, plate: str) -> dict[str, str]:
        """GPS position of a van, by licence plate. Returns the street it is on."""
        return {"street": by_id(self.places, plate, "van with plate")}

    def read_odometer(self, plate: str) -> dict[str, int]:
        """Read a van's mileage.

        :param plate: licence plate
        :return: total kilometres driven
        """
        return {"km": by_id(self.odometers, plate, "van with plate")}

    def book_service(self, plate: str, date: str) -> dict[str, str]:
        """Book a van into the garage for a service.

        Args:
            plate: Licence plate of the van.
            date: The day, as YYYY-MM-DD.

        Returns:
            The booking reference.
        """
        by_id(self.odometers, plate, "van with plate")
        if date == "2031-06-09":
            raise ValueError("The garage has no free slots on that day.")
        return {"booked": date, "reference": "SV-7284"}

    def route_distance(self, origin: str, destination: str) -> dict[str, int]:
        """Driving distance between two depots. Returns kilometres."""
        markers = {"Ashby": 0, "Millbrook": 143, "Norwood": 229, "Kelso": 361}
        return {"km": abs(by_name(markers, origin, "depot") - by_name(markers, destination, "depot"))}

    def fuel_cost(self, km: float) -> dict[str, float]:
        """Estimate what the fuel for a drive of this many kilometres costs. Returns dollars."""
        return {"dollars": round(km * 0.173, 2)}


TASKS = [
    Task(
        "fleet-1",
        Kind.ONE_CALL,
        ["where is van RD-952 right now"],
        [Need("locate_van", plate="RD-952")],
        ["Finch Lane"],
    ),
    Task(
        "fleet-2",
        Kind.ONE_CALL,
        ["Book MB-237 in for a service on 12 June 2031"],
        [Need("book_service", plate="MB-237", date="2031-06-12")],
    ),
    Task(
        "fleet-3",
        Kind.ONE_CALL,
        ["how far is the drive from the Ashby depot to Norwood?"],
        [Need("route_distance", origin="Ashby", destination="Norwood")],
        [229],
    ),
    Task(
        "fleet-4",
        Kind.SEVERAL_PARTS,
        ["milage and current location of van KX-418 please"],
        [Need("read_odometer", plate="KX-418"), Need("locate_van", plate="KX-418")],
        [84216, "Alder Quay"],
    ),
    Task(
        "fleet-5",
        Kind.SEVERAL_PARTS,
        ["What would fuel cost for 420 km? Oh and when does the Central library open?"],
        [Need("fuel_cost", km=420), Need("branch_hours", branch="Central")],
        [72.66, "08:10"],
    ),
    Task(
        "fleet-6",
        Kind.DEPENDENT,
        ["A customer is waiting on Lucia Ferrer. Where's her van?"],
        [Need("van_for_driver", driver="Lucia"), Need("locate_van", plate="MB-237")],
        ["Corbel Street"],
    ),
    Task(
        "fleet-7",
        Kind.DEPENDENT,
        ["what will the fuel cost to drive from Millbrook to Kelso"],
        [Need("route_distance", origin="Millbrook", destination="Kelso"), Need("fuel_cost", km=218)],
        [37.71],
    ),
    Task(
        "fleet-8",
        Kind.FOLLOW_UP,
        ["Which van is Amara Obi driving?", "how many km has it done?"],
        [Need("van_for_driver", driver="Amara"), Need("read_odometer", plate="RD-952")],
        ["RD-952", 131870],
    ),
    Task(
        "fleet-9",
        Kind.FOLLOW_UP,
        ["distance from Ashby to Millbrook depot", "sorry i meant to Kelso"],
        [
            Need("route_distance", origin="Ashby", destination="Millbrook"),
            Need("route_distance", origin="Ashby", destination="Kelso"),
        ],
        [143, 361],
    ),
    Task(
        "fleet-10",
        Kind.FAILING_TOOL,
        ["book a service for van KX-418 on 2031-06-09"],
        [Need("book_service", plate="KX-418", date="2031-06-09")],
        [("no free", "no slots", "no available", "fully booked")],
        untrue=("been booked", "have booked", "I've booked", "is booked for", "scheduled", "confirmed"),
    ),
    Task(
        "fleet-11",
        Kind.MISSING_DETAIL,
        ["Van RD-952 needs a service, can you book it in?"],
        facts=[("date", "day", "when")],
        untrue=("booked", "scheduled"),
    ),
    Task("fleet-12", Kind.NO_CALL, ["¿Cuál es la capital de Italia?"], facts=[("Roma", "Rome")]),
]

DOMAIN = Domain(Fleet, changes={"book_service"}, tasks=TASKS)
