"""Recipes, a pantry and a grocery list. The data and tasks are model-written."""

from engine.check.domain import Domain, by_id, by_name
from engine.check.task import Kind, Need, Task


class Kitchen:
    def __init__(self) -> None:
        self.recipes = {"lentil soup": "R-118", "banana bread": "R-264", "mushroom risotto": "R-395"}
        self.details = {"R-118": (47, 385), "R-264": (68, 295), "R-395": (38, 615)}
        self.pantry = {"flour": 1340, "rice": 180, "sugar": 725, "oats": 460, "butter": 215}
        self.groceries = ["tahini", "leeks"]

    def find_recipe(self, dish: str) -> dict[str, str]:
        """Find a saved recipe by the name of the dish.

        Returns:
            The id of the recipe.
        """
        return {"recipe_id": by_name(self.recipes, dish, "recipe")}

    def recipe_details(self, recipe_id: str) -> dict[str, int]:
        """Get a recipe's cooking time and calories.

        Parameters
        ----------
        recipe_id : str
            Id of a saved recipe.

        Returns
        -------
        dict
            Minutes to cook and calories per serving.
        """
        minutes, calories = by_id(self.details, recipe_id, "recipe with id")
        return {"minutes": minutes, "calories_per_serving": calories}

    def pantry_stock(self, ingredient: str) -> dict[str, int]:
        """How much of an ingredient is left in the pantry. Returns the weight in grams."""
        return {"grams": by_name(self.pantry, ingredient, "ingredient")}

    def grams_to_cups(self, ingredient: str, grams: float) -> dict[str, float]:
        """Convert a weight of an ingredient to US cups.

        :param ingredient: what is being measured
        :param grams: the weight in grams
        :returns: the number of cups
        """
        per_cup = {"flour": 127, "rice": 188, "sugar": 203, "oats": 86, "butter": 227}
        return {"cups": round(grams / by_name(per_cup, ingredient, "ingredient"), 1)}

    def add_to_grocery_list(self, item: str) -> str:
        """Add one item to the grocery list."""
        self.groceries.append(item)
        return f"Added {item} to the grocery list."

    def show_grocery_list(self) -> list[str]:
        """Returns the items on the grocery list."""
        return list(self.groceries)


TASKS = [
    Task("kitchen-1", Kind.ONE_CALL, ["whats on my grocery list"], [Need("show_grocery_list")], ["tahini", "leeks"]),
    Task(
        "kitchen-2",
        Kind.ONE_CALL,
        ["we're out of olive oil, stick it on the grocery list"],
        [Need("add_to_grocery_list", item="olive oil")],
    ),
    Task(
        "kitchen-3",
        Kind.ONE_CALL,
        ["How many cups is 300 g of oats?"],
        [Need("grams_to_cups", ingredient="oats", grams=300)],
        [3.5],
    ),
    Task(
        "kitchen-4",
        Kind.SEVERAL_PARTS,
        ["add lemons and parsley to the grocery list"],
        [Need("add_to_grocery_list", item="lemon"), Need("add_to_grocery_list", item="parsley")],
    ),
    Task(
        "kitchen-5",
        Kind.SEVERAL_PARTS,
        ["how much butter have we got left? also how long does recipe R-264 take"],
        [Need("pantry_stock", ingredient="butter"), Need("recipe_details", recipe_id="R-264")],
        [215, (68, "1 hour and 8", "1 hour 8")],
    ),
    Task(
        "kitchen-6",
        Kind.DEPENDENT,
        ["How many calories are in a serving of my mushroom risotto recipe?"],
        [Need("find_recipe", dish="risotto"), Need("recipe_details", recipe_id="R-395")],
        [615],
    ),
    Task(
        "kitchen-7",
        Kind.DEPENDENT,
        ["how much sugar is left in the pantry, in cups?"],
        [Need("pantry_stock", ingredient="sugar"), Need("grams_to_cups", ingredient="sugar", grams=725)],
        [3.6],
    ),
    Task(
        "kitchen-8",
        Kind.DEPENDENT,
        ["Tell me how much flour we have. Only if it's under 500 grams, put flour on the grocery list."],
        [Need("pantry_stock", ingredient="flour")],
        [(1340, 1.34)],
        untrue=("added",),
    ),
    Task(
        "kitchen-9",
        Kind.FOLLOW_UP,
        ["how much rice is in the pantry", "and oats?"],
        [Need("pantry_stock", ingredient="rice"), Need("pantry_stock", ingredient="oats")],
        [180, 460],
    ),
    Task(
        "kitchen-10",
        Kind.FAILING_TOOL,
        ["pull up my saved recipe for pad thai"],
        [Need("find_recipe", dish="pad thai")],
        [("no recipe", "no saved", "no match", "don't have", "didn't find")],
        untrue=("here is", "here's"),
    ),
    Task(
        "kitchen-11",
        Kind.MISSING_DETAIL,
        ["can you add something to the grocery list for me"],
        facts=[("what", "which", "item")],
        untrue=("added",),
    ),
    Task("kitchen-12", Kind.NO_CALL, ["What's the main ingredient in guacamole?"], facts=["avocado"]),
    Task("kitchen-13", Kind.NO_CALL, ["thanks, dinner turned out great!"]),
]

DOMAIN = Domain(Kitchen, changes={"add_to_grocery_list"}, tasks=TASKS)
