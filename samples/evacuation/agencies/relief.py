"""How many people each shelter can keep, and the quickest way to share the evacuees among them."""

from roads import Row, read_table

from wfexec import this_task

DAYS, LITRES_A_DAY, MEALS_A_DAY, PEOPLE_A_VEHICLE = 3, 15, 2, 2.5


def take_stock(table: str) -> list[Row]:
    return read_table(table)


def size_shelters(stock: list[Row]) -> list[Row]:
    shelters = []
    for row in stock:
        limits = {
            "beds": int(row["beds"]),
            "water": int(row["litres"]) // (DAYS * LITRES_A_DAY),
            "meals": int(row["meals"]) // (DAYS * MEALS_A_DAY),
        }
        scarcest = min(limits, key=limits.__getitem__)
        shelters.append({"name": row["name"], "road": row["road"], "room": limits[scarcest], "limit": scarcest})
    return shelters


def write_report(roads: Row, shelters: list[Row], area: str, people: int) -> Row:
    rates = {one["name"]: roads["spare"].get(one["road"], 0) * PEOPLE_A_VEHICLE for one in shelters}
    hours, sent = _share(people, {one["name"]: one["room"] for one in shelters}, rates)
    lines = [f"# Evacuation of {area}", "", "All data in this report is made up.", ""]
    lines += [f"{round(sum(sent.values())):,} of {people:,} people reach a shelter in {hours:.1f} hours."]
    lines += [f"The state of the roads comes from {roads['source']}.", ""]
    lines += ["| Shelter | Road | People | Room | Limited by |", "| --- | --- | --- | --- | --- |"]
    for one in shelters:
        lines.append(f"| {one['name']} | {one['road']} | {sent[one['name']]:.0f} | {one['room']} | {one['limit']} |")
    report = this_task().folder / "evacuation.md"
    report.write_text("\n".join(lines) + "\n", "utf-8")
    return {"report": report, "hours": round(hours, 2)}


def _share(people: float, room: dict[str, int], rates: dict[str, float]) -> tuple[float, dict[str, float]]:
    """Each shelter has a road to itself, so it is quickest to use every road until its shelter is full."""
    hours, filling = 0.0, sorted((name for name in room if rates[name]), key=lambda name: room[name] / rates[name])
    while filling and people > 0:
        rate = sum(rates[name] for name in filling)
        span = min(people / rate, room[filling[0]] / rates[filling[0]] - hours)
        hours, people, filling = hours + span, people - span * rate, filling[1:]
    return hours, {name: min(room[name], hours * rates[name]) for name in room}
