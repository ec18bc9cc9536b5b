"""Tests what the terms of groups allow, and that no placement breaks them."""

from collections import Counter
from random import Random

import pytest

from support import one_task, problems_of, program_of
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.faults import Fault
from wfexec.kernel.features.plan_finder import PlanFinder
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Begin, Faulted, FindPlan, Finished, Health, StopAttempt, UpdatePolicy
from wfsl.model.sharing import SharingTerms

SITES = """
site ours { processes; slots 4; cost 3 }
site theirs { processes; slots 6; cost 1 }
site third { processes; slots 2 }
group city { members ours }
group county { members theirs }
type Video is text
task Camera -> (video: Video) { shell 's'; on theirs }
"""


def placement_options(offers, place="theirs", task=(), home="ours", elapsed=0, kind="cooperative", more=""):
    text = f"{SITES}group pact {{ {kind}; members city, county, third; {offers} }}\n{more}"
    assert not problems_of(text)
    terms = SharingTerms(program_of(text), home)
    return terms.placement_options(place, task, terms.lapsed(1.9e9 + elapsed, elapsed))


def allowed(*arguments, **options):
    return [
        (seat.site, seat.cost, [size for _, size in seat.shares])
        for seat in placement_options(*arguments, **options).placements
    ]


def test_peers_get_only_what_is_offered_to_them():
    assert allowed("", "pact") == [("ours", 3, [])]
    assert allowed("county offers 2 slots to city cost 0.5", "pact") == [("theirs", 0.5, [2]), ("ours", 3, [])]
    assert (
        "`county` does not offer slots to `ours`"
        in placement_options("county offers 2 slots to third").refusals["theirs"]
    )


def test_an_authority_may_use_every_member_that_states_no_terms():
    assert allowed("county offers 1 slots", "pact", kind="federated") == [
        ("third", 0, []),
        ("theirs", 1, [1]),
        ("ours", 3, []),
    ]


def test_slots_do_not_open_a_members_own_tasks_and_a_task_opens_no_slots():
    assert not allowed("county offers 2 slots", task=["Camera"]) and not allowed("county offers Camera")
    assert allowed("county offers Camera", task=["Camera"]) and allowed("county offers everything", task=["Camera"])


def test_giving_a_members_task_another_name_and_place_does_not_make_it_ours():
    assert not allowed("county offers 2 slots", task=["Mine", "Camera"], more="task Mine = Camera { on pact }")


def test_listing_a_site_in_another_group_opens_no_door():
    assert allowed("", "mine", more="group mine { members ours, theirs }") == [("ours", 3, [])]


def test_what_is_promised_exclusively_is_closed_to_all_others_and_to_its_owner():
    promise = "county offers 4 slots, Camera to third exclusively; county offers everything as best effort"
    assert allowed(promise) == allowed(promise, home="theirs") == [("theirs", 1, [2])]
    assert "promised to others" in placement_options(promise, task=["Camera"], home="theirs").refusals["theirs"]
    assert allowed(promise, task=["Camera"], home="third")[0] == ("theirs", 1, [4])


@pytest.mark.parametrize("until", ["2 h", '"2030-03-17T19:46:40Z"'])
def test_an_offer_ends(until):
    assert allowed(f"county offers 2 slots until {until}", elapsed=7199)
    assert "has ended" in placement_options(f"county offers 2 slots until {until}", elapsed=7200).refusals["theirs"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("cuonty offers 2 slots", "has no member `cuonty`"),
        ("county offers Kamera", "no task named `Kamera`"),
        ("county offers 2 slots to nobody", "no site named `nobody`"),
        ("county offers 2 slots exclusively", "must say whom it is for"),
        ("county offers 7 slots to city exclusively", "promises 7 slots exclusively, and has 6"),
        ('county offers 2 slots until "2030-01-01"', "has no zone"),
        ("county offers 2 slots until 4 GB", "is not a time"),
        ("county offers 2 slots to city exclusively as best effort", "or its opposite"),
        ("county offers 0 slots", "a count must be"),
        ("cooperative; federated", "either federated or cooperative"),
    ],
)
def test_mistakes_in_terms_are_named(line, words):
    (problem,) = problems_of(f"{SITES}group pact {{ members city, county; {line} }}")
    assert words in problem.message


def test_a_site_may_cost_a_fraction():
    assert not problems_of(text := "site lab { dask; cost 0.5; transfer 0.02 }")
    assert (program_of(text).sites["lab"].cost, program_of(text).sites["lab"].transfer) == (0.5, 0.02)


def start(offers, copies):
    flow = one_task(f"(i) {{ shell 's'; for each i in range({copies}); on theirs }}")
    program = program_of(f"{flow}{SITES}group pact {{ cooperative; members city, county; {offers} }}")
    kernel = Kernel.new(compile_program(program), site="ours")
    return kernel, *kernel.step(0, Begin("W", {}))


def test_work_that_no_site_may_take_is_rejected_with_the_reason():
    _, events, effects = start("", 1)
    fault = events[-1].data["fault"]
    assert not effects and fault["kind"] == "rejected" and "`county` does not offer slots" in fault["message"]


def test_an_attempt_says_which_offer_let_it_in():
    _, events, _ = start("county offers 2 slots cost 4", 1)
    assert events[-1].data["cost"] == 4 and events[-1].data["why"] == "by `county offers 2 slots cost 4` in `pact`"


def test_what_is_under_way_counts_against_a_smaller_offer():
    kernel, _, effects = start("county offers 3 slots", 9)
    policy = "group pact { cooperative; members city, county; county offers 2 slots }"
    assert len(effects) == 3 and not kernel.step(1, UpdatePolicy("/flows/p.wfsl", {"/flows/p.wfsl": policy}))[1]
    assert [len(kernel.step(2, Finished(key, {}))[1]) for key in (1, 2, 3)] == [0, 1, 1]


class Pact:
    """Three agencies of two sites each, under random terms. The run belongs to the first."""

    def __init__(self, random):
        self.costs = {f"s{agency}{site}": random.randint(0, 3) for agency in range(3) for site in range(2)}
        self.sources = {f"Source{at}": random.choice(list(self.costs)) for at in range(4)}
        self.offers = [
            {
                "by": random.randrange(3),
                "slots": random.choice([None, 1, 2]),
                "tasks": random.sample(list(self.sources), random.randint(0, 2)),
                "to": (to := random.choice([None, None, 0, 0, 1, 2])),
                "cost": random.choice([None, 0, 5]),
                "until": random.choice([None, None, 4, 12]),
                "exclusively": to is not None and random.random() < 0.4,
            }
            for _ in range(random.randint(1, 3))
        ]

    def text(self):
        lines = [f"site {name} {{ dask; slots 3; cost {cost} }}" for name, cost in self.costs.items()]
        lines += [f"group a{n} {{ members s{n}0, s{n}1 }}" for n in range(3)]
        lines += [f"task {name} -> (raw: Raw) {{ shell 's'; on {site} }}" for name, site in self.sources.items()]
        terms = []
        for one in self.offers:
            wares = [f"{one['slots']} slots", *one["tasks"]] if one["slots"] else one["tasks"]
            words = [f"a{one['by']} offers {', '.join(wares) or 'everything'}"]
            words += [
                form.format(one[key])
                for key, form in (("to", "to a{}"), ("cost", "cost {}"), ("until", "until {} s"))
                if one[key] is not None
            ]
            terms.append(" ".join([*words, "exclusively"] if one["exclusively"] else words))
        return (
            "\n".join(lines)
            + f"""
            group pact {{ cooperative; members a0, a1, a2; {"; ".join(terms)} }}
            type Raw is text
            type Fine is text
            task Refine(raw: Raw) -> (fine: Fine) {{ shell 's' }}
            workflow W {{
                task own(i) {{ for each i in range(12); at least 0; shell 's'; on pact }}
                task made -> (fine: Fine) {{ for each i in range(4); at least 0; compose; on pact }}
                start enables own, made
                own and made enables end
            }}
            planner for made {{ on any up to 3 {{ replan }} }}"""
        )

    def grants(self, site, task, now):
        """Returns each way in which the terms let a task run at a site: the offer, if one is needed, and the cost."""
        agency = int(site[1])
        live = self.live_offers(agency, now)
        promised = [one for one in live if one["exclusively"] and one["to"] != 0]
        if any(task in one["tasks"] or not (one["slots"] or one["tasks"]) for one in promised) or not self.room(
            agency, now
        ):
            return []
        if agency == 0:
            return [(None, self.costs[site])]
        return [
            (one, self.costs[site] if one["cost"] is None else one["cost"])
            for one in live
            if one["to"] in (None, 0)
            and (
                task in one["tasks"]
                or not (one["slots"] or one["tasks"])
                or (one["slots"] and task not in self.sources)
            )
        ]

    def live_offers(self, agency, now):
        return [one for one in self.offers if one["by"] == agency and now < (one["until"] or now + 1)]

    def assert_allowed(self, launch, data, running, down, now):
        """Checks a new attempt against the terms. `running` holds it too, each attempt with the offer that it uses."""
        task = launch.task.rpartition("/")[2]
        site = launch.site
        named = [one for one in self.grants(site, task, now) if one[1] == data.get("cost", 0)]
        assert named and self.sources.get(task, site) == site, data
        here = [(one, why) for one, why in running.values() if one.site[1] == site[1]]
        assert Counter(one.site for one, _ in here)[site] <= 3 and len(here) <= self.room(int(site[1]), now)
        under = sum(why == running[launch.key][1] for _, why in here)
        assert any(not (offer and offer["slots"]) or under <= offer["slots"] for offer, _ in named)
        rivals = [cost for one in self.costs.keys() - down for _, cost in self.grants(one, task, now)]
        assert not task.startswith("own") or not rivals or named[0][1] == min(rivals)

    def room(self, agency, now):
        live = self.live_offers(agency, now)
        return 6 - sum(one["slots"] or 0 for one in live if one["exclusively"] and one["to"] != 0)


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("batch", range(4))
def test_no_placement_breaks_the_terms_and_own_work_takes_the_cheapest_that_they_allow(batch):
    guests = 0
    for seed in range(batch * 30, batch * 30 + 30):
        print("seed", seed)
        random = Random(seed)
        pact = Pact(random)
        program = program_of(pact.text())
        kernel = Kernel.new(compile_program(program), site="s00")
        plan_finder = PlanFinder(program, "s00")
        inbox = [Begin("W", {})]
        running = {}
        down = set()
        now = 0
        while inbox:
            events, effects = kernel.step(now, inbox.pop(0))
            told = {event.data["key"]: event.data for event in events if event.kind == "attempt"}
            for effect in effects:
                if isinstance(effect, FindPlan):
                    inbox.append(plan_finder.answer(effect))
                elif isinstance(effect, Launch):
                    data = told[effect.key]
                    running[effect.key] = effect, data.get("why", "").partition("by ")[2]
                    pact.assert_allowed(effect, data, running, down, now)
                    guests += effect.site[1] != "0"
                else:
                    assert isinstance(effect, StopAttempt)
            if running and not inbox:
                now += 1
                if random.random() < 0.15:
                    site = random.choice(list(pact.costs))
                    down ^= {site}
                    inbox.append(Health(site, site not in down))
                    continue
                launch, _ = running.pop(random.choice(list(running)))
                done = Finished(launch.key, dict.fromkeys(launch.outputs, "x"))
                inbox.append(done if random.random() < 0.85 else Faulted(launch.key, Fault("exit", "it broke")))
        assert not kernel.has_cases, seed
    assert guests > 50
