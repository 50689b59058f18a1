"""Flights, hotels and weather. The data and tasks are model-written."""

from typing import Any

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Travel:
    def __init__(self) -> None:
        self.flights = {"NK-482": ("B17", "16:25"), "TP-915": ("D42", "07:55"), "AZ-336": ("C29", "21:10")}
        self.hotels = {
            "Lisbon": {"hotel_id": "H-604", "name": "Casa Azulejo", "euros_per_night": 137},
            "Oslo": {"hotel_id": "H-259", "name": "Fjordlys", "euros_per_night": 184},
        }
        self.stays: list[tuple[str, int]] = []

    def current_weather(self, city: str) -> dict[str, Any]:
        """Current weather in a city. Returns the temperature in Celsius and the conditions."""
        if "reykjav" in city.lower():
            raise TimeoutError("The weather station timed out.")
        cities = {"Lisbon": (23, "hazy"), "Oslo": (11, "drizzle"), "Madrid": (31, "windy"), "Berlin": (17, "fog")}
        celsius, conditions = by_name(cities, city, "city")
        return {"celsius": celsius, "conditions": conditions}

    def find_flight(self, destination: str) -> dict[str, str]:
        """Find the user's booked flight to a city.

        Returns:
            The flight number.
        """
        return {"flight_number": by_name({"Oslo": "NK-482", "Lisbon": "TP-915", "Rome": "AZ-336"}, destination, "trip")}

    def flight_status(self, flight_number: str) -> dict[str, str]:
        """Live details of a flight.

        :param flight_number: the flight's number
        :return: its gate and departure time
        """
        gate, departs = by_id(self.flights, flight_number, "flight")
        return {"gate": gate, "departs": departs}

    def search_hotel(self, city: str) -> dict[str, Any]:
        """Find the best rated hotel in a city. Returns its id, name and nightly price in euros."""
        return dict(by_name(self.hotels, city, "city"))

    def book_hotel(self, hotel_id: str, nights: int) -> dict[str, str]:
        """Book a hotel room.

        Args:
            hotel_id: The hotel's id.
            nights: Length of the stay.

        Returns:
            The confirmation code.
        """
        by_id({str(hotel["hotel_id"]): hotel for hotel in self.hotels.values()}, hotel_id, "hotel with id")
        self.stays.append((hotel_id, nights))
        return {"status": "booked", "confirmation": "QW-3157"}

    def taxi_fare(self, km: float) -> dict[str, float]:
        """Estimate the fare for a taxi ride of this many kilometres. Returns euros."""
        return {"euros": round(3.8 + km * 1.47, 2)}


TASKS = [
    Task(
        "travel-1",
        Kind.ONE_CALL,
        ["which gate is flight AZ-336 leaving from"],
        [Need("flight_status", flight_number="AZ-336")],
        ["C29"],
    ),
    Task(
        "travel-2", Kind.ONE_CALL, ["Wie warm ist es gerade in Berlin?"], [Need("current_weather", city="Berlin")], [17]
    ),
    Task(
        "travel-3",
        Kind.ONE_CALL,
        ["roughly what would a 14 km taxi ride set me back?"],
        [Need("taxi_fare", km=14)],
        [24.38],
    ),
    Task(
        "travel-4",
        Kind.SEVERAL_PARTS,
        ["temprature in Lisbon and departure time of TP-915 please"],
        [Need("current_weather", city="Lisbon"), Need("flight_status", flight_number="TP-915")],
        [23, "07:55"],
    ),
    Task(
        "travel-5",
        Kind.SEVERAL_PARTS,
        ["Book hotel H-259 for 4 nights. Oh and how many loyalty points do I have?"],
        [Need("book_hotel", hotel_id="H-259", nights=4), Need("loyalty_points")],
        [2785],
    ),
    Task(
        "travel-6",
        Kind.DEPENDENT,
        ["I'm at the airport already. What gate is my flight to Oslo?"],
        [Need("find_flight", destination="Oslo"), Need("flight_status", flight_number="NK-482")],
        ["B17"],
    ),
    Task(
        "travel-7",
        Kind.DEPENDENT,
        ["what does a night at the best hotel in Lisbon cost in british pounds"],
        [
            Need("search_hotel", city="Lisbon"),
            Need("convert_currency", amount=137, from_currency="EUR", to_currency="GBP"),
        ],
        [119.44],
    ),
    Task(
        "travel-8",
        Kind.FOLLOW_UP,
        ["temperature in madrid?", "what about oslo"],
        [Need("current_weather", city="Madrid"), Need("current_weather", city="Oslo")],
        [31, 11],
    ),
    Task(
        "travel-9",
        Kind.FOLLOW_UP,
        ["taxi fare for 8 km", "sorry i meant 18"],
        [Need("taxi_fare", km=8), Need("taxi_fare", km=18)],
        [15.56, 30.26],
    ),
    Task(
        "travel-10",
        Kind.FAILING_TOOL,
        ["how cold is it in Reykjavik"],
        [Need("current_weather", city="Reykjavik")],
        [("timed out", "timeout", "not responding")],
    ),
    Task(
        "travel-11",
        Kind.MISSING_DETAIL,
        ["what gate does my flight leave from?"],
        facts=[("number", "destination", "where", "which flight", "city")],
    ),
    Task("travel-12", Kind.NO_CALL, ["Quelle est la capitale du Japon ?"], facts=[("Tokyo", "Tokio")]),
]

DOMAIN = Domain(Travel, changes={"book_hotel"}, tasks=TASKS)
