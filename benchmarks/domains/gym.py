"""A fitness club. The data and tasks are model-written."""

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Gym:
    def __init__(self) -> None:
        self.classes = {
            "yoga": {"class_id": "G-310", "starts": "07:25", "instructor": "Marisol"},
            "spin": {"class_id": "G-472", "starts": "18:35", "instructor": "Dmitri"},
            "pilates": {"class_id": "G-655", "starts": "12:10", "instructor": "Oona"},
            "boxing": {"class_id": "G-829", "starts": "19:50", "instructor": "Teo"},
        }
        self.spots = {"G-310": 13, "G-472": 17, "G-655": 11, "G-829": 0}
        self.workouts: list[tuple[str, int]] = []

    def class_schedule(self, activity: str) -> dict[str, str]:
        """Look up the next gym class of a kind, such as zumba.

        Returns:
            The class id, start time and instructor.
        """
        return dict(by_name(self.classes, activity, "class"))

    def spots_left(self, class_id: str) -> int:
        """Returns the number of free places in a gym class."""
        return by_id(self.spots, class_id, "class with id")

    def join_class(self, class_id: str) -> str:
        """Sign up for a gym class.

        :param class_id: id of the class
        :returns: a confirmation
        """
        if not self.spots_left(class_id):
            raise ValueError("That class is full.")
        self.spots[class_id.strip().lstrip("#").upper()] -= 1
        return f"Signed up for {class_id}."

    def log_workout(self, activity: str, minutes: int) -> str:
        """Record a workout in the training diary.

        Args:
            activity: The kind of exercise.
            minutes: How long it lasted.
        """
        self.workouts.append((activity, minutes))
        return f"Logged {minutes} minutes of {activity}."

    def step_count(self, weekday: str) -> dict[str, int]:
        """Steps walked on a day of the past week, such as Friday. Returns the count."""
        days = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
        steps = dict(zip(days, (8412, 11937, 6258, 9704, 7321, 14586, 3149), strict=True))
        return {"steps": by_name(steps, weekday, "weekday")}

    def personal_best(self, lift: str) -> dict[str, float]:
        """The heaviest weight on record for a lift.

        :returns: the weight in kilograms
        """
        return {"kg": by_name({"squat": 107.5, "deadlift": 142.5, "bench press": 77.5}, lift, "lift")}

    def gym_occupancy(self) -> dict[str, int]:
        """How many people are in the gym at the moment."""
        return {"people": 58}


TASKS = [
    Task("gym-1", Kind.ONE_CALL, ["how busy is the gym rn"], [Need("gym_occupancy")], [58]),
    Task(
        "gym-2",
        Kind.ONE_CALL,
        ["Just got back from an hour and a half of swimming, log that for me"],
        [Need("log_workout", activity=("swimming", "swim"), minutes=90)],
    ),
    Task(
        "gym-3",
        Kind.ONE_CALL,
        ["Qui donne le prochain cours de pilates ?"],
        [Need("class_schedule", activity="pilates")],
        ["Oona"],
    ),
    Task(
        "gym-4",
        Kind.SEVERAL_PARTS,
        ["what's my personal best for squat and for deadlift"],
        [Need("personal_best", lift="squat"), Need("personal_best", lift="deadlift")],
        [107.5, 142.5],
    ),
    Task(
        "gym-5",
        Kind.SEVERAL_PARTS,
        ["Log 25 minutes of rowing, and how many steps did I do on Tuesday?"],
        [Need("log_workout", activity=("rowing", "row"), minutes=25), Need("step_count", weekday="Tuesday")],
        [11937],
    ),
    Task(
        "gym-6",
        Kind.DEPENDENT,
        ["sign me up for the next spin class"],
        [Need("class_schedule", activity="spin"), Need("join_class", class_id="G-472")],
    ),
    Task(
        "gym-7",
        Kind.DEPENDENT,
        ["How many places are still free in the next yoga class?"],
        [Need("class_schedule", activity="yoga"), Need("spots_left", class_id="G-310")],
        [13],
    ),
    Task(
        "gym-8",
        Kind.FOLLOW_UP,
        ["How many steps did I walk on Monday?", "and saturday?"],
        [Need("step_count", weekday="Monday"), Need("step_count", weekday="Saturday")],
        [8412, 14586],
    ),
    Task(
        "gym-9",
        Kind.FAILING_TOOL,
        ["get me into class G-829"],
        [Need("join_class", class_id="G-829")],
        ["full"],
        untrue=("signed up", "signed you up", "joined", "enrolled"),
    ),
    Task(
        "gym-10",
        Kind.MISSING_DETAIL,
        ["I went running earlier, put it in my training diary"],
        facts=[("long", "minutes", "duration")],
        untrue=("logged", "recorded", "added"),
    ),
    Task(
        "gym-11",
        Kind.NO_CALL,
        ["why is it good to stretch after a workout? keep it short"],
        facts=[("muscle", "flexibility", "injury", "soreness")],
    ),
    Task(
        "gym-12",
        Kind.NO_CALL,
        ["I might sign up for a class some day, but not now. Just wanted to say I feel great today"],
    ),
]

DOMAIN = Domain(Gym, changes={"join_class", "log_workout"}, tasks=TASKS)
