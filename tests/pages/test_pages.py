"""Each kind of page, in Chromium and Firefox, on a laptop and on a phone, in light and dark."""

import base64
import re
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tiltyard import sweeps
from tiltyard.sweeps.jobs.live import Live
from tiltyard.sweeps.store.run import read_run

LONG = "experiments/<b>my-bot</b>.py:hunter(aggression=0.{:03}, retreat=true)"
ARMIES = "7v7(side0.ranged.count=0, side1.melee.count=0, side0.melee.count=2..4, side1.ranged.count=3..9:2)"
LONG_NAMED = [{"name": LONG.format(period), "agent": f"attack-move(period={period})"} for period in (10, 50)]


def rate(agents):
    rows = (
        f"{LONG.format(a)};{LONG.format(b)};{200 - a + b};0;{200 + a - b}" for a, b in combinations(range(agents), 2)
    )
    Path(f"{agents}.csv").write_text("\n".join(["agent0;agent1;wins;draws;losses", *rows]))
    return sweeps.rate(f"{agents}.csv")


def ladder():
    sweeps.ladder(name="ladder", agents=LONG_NAMED, scenarios=["7v7"], within=60)
    return sweeps.ladder(name="ladder", agents=["focus-fire"])


def league(game, *agents):
    return lambda: sweeps.tournament(game=game, agents=agents, pairs=2)


# What makes each page, and what its first sentence must say.
REPORTS = {
    "tournament": (sweeps.tournament, "focus-fire is the best of the 5 agents"),
    "2 agents": (lambda: rate(2), "leads the 2 agents, but is not clearly better"),
    "30 agents": (lambda: rate(30), r"0\.000, retreat=true\) leads the 30 agents"),
    "200 agents": (lambda: rate(200), "leads the 200 agents"),
    "ladder": (ladder, "focus-fire joins in place 1 of 3"),
    "duel": (lambda: sweeps.duel("focus-fire", "attack-nearest"), r"focus-fire is stronger .* wins \d+% of"),
    "curves": (
        lambda: sweeps.compare(
            [f"{name}(side0.ranged.hp=20..60:10)" for name in ("7v7", "archer-ambush")], agents=LONG_NAMED, pairs=200
        ),
        r"7v7 is fair when side0.ranged.hp is about (39|40|41)",
    ),
    "heat map": (lambda: sweeps.compare([ARMIES], agents=["focus-fire"], pairs=20), "is fair when side1.ranged.count"),
    "change": (
        lambda: sweeps.compare(["7v7", "7v7(side0.ranged.hp=60)"], pairs=50, stats=["hp"]),
        r"=60\) favours side 0",
    ),
    "sweep": (
        lambda: sweeps.sweep(
            agent="champion(budget=0)", opponents=["focus-fire"], scenarios=["7v7"], matches=200, holdout_pairs=20
        ),
        "^(Use|Keep the defaults)",
    ),
    "plan": (lambda: sweeps.plan(race="terran", order="2 scv barracks 2 marine"), "this order builds 2 marine"),
    "balance": (
        lambda: sweeps.balance(seconds=[200, 300], agent="annealer(evaluations=2000)", runs=3),
        "zerg is the strongest at 200",
    ),
    "train": (
        lambda: sweeps.train(kind="knn", scenarios=["3v2"], matches=20, examples=20, pairs=1, opponents=["random"]),
        "With the new model, the tree search scores",
    ),
    "learn": (lambda: sweeps.learn(matches=12), r"The model knows \d strategies"),
    "study": (lambda: sweeps.study("empire(depth=2, positions=1, pairs=2)"), "The paper's search scores"),
    "minirts": (league("minirts", "counter", "switcher"), "of the 2 agents|leads the 2 agents"),
    "battle": (league("battle", "line", "swarm"), "of the 2 agents|leads the 2 agents"),
    "empire": (league("empire", "greedy", "random"), "of the 2 agents|leads the 2 agents"),
}

LAYOUT = """
const box = element => element.getBoundingClientRect(), all = selector => [...document.querySelectorAll(selector)];
const brightness = colour => colour.match(/\\d+/g).slice(0, 3).reduce((sum, part) => sum + Number(part), 0) / 3;
const style = getComputedStyle(document.body);
return {
  width: innerWidth,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  cut_off: all("table:not(.matrix) td").filter(cell => box(cell).right > innerWidth).map(cell => cell.textContent),
  answer_top: box(document.querySelector(".answer")).top,
  paper: brightness(style.backgroundColor),
  ink: brightness(style.color),
  titles: all("h2").map(heading => heading.textContent),
  images: all("img").map(image => [image.currentSrc, box(image).width]),
  loads: performance.getEntriesByType("resource").filter(entry => !entry.name.startsWith("data:")).length,
  markup: all("b").length,
};
"""


@pytest.fixture(scope="session")
def folders(tmp_path_factory, ray_session):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("pages"))
        return {kind: make().folder for kind, (make, _) in REPORTS.items()}


def find(browser, selector):
    return WebDriverWait(browser, 60).until(lambda _: browser.find_element("css selector", selector))


def check_layout(browser):
    layout = browser.execute_script(LAYOUT)
    assert layout["width"] == browser.width
    assert (layout["overflow"], layout["cut_off"], layout["loads"], layout["markup"]) == (0, [], 0, 0)
    assert layout["answer_top"] < 150
    assert (layout["ink"] - layout["paper"]) * (1 if browser.is_dark else -1) > 150
    assert len({*layout["titles"]}) == len(layout["titles"])
    for source, pixels in layout["images"]:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        width = float(ElementTree.fromstring(svg).get("viewBox").split()[2])
        assert min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))) * pixels / width >= 9
    return layout


@pytest.mark.parametrize("kind", REPORTS)
def test_a_report_opens_on_its_answer_and_fits_the_screen(browser, folders, kind):
    browser.get((folders[kind] / "report.html").as_uri())
    assert re.search(REPORTS[kind][1], find(browser, ".answer").text)
    assert len(check_layout(browser)["images"]) == len(
        {path.stem for path in folders[kind].glob("figures/*.svg")} - {"leaderboard"}
    )


def test_an_unfinished_runs_page(browser, folders, tmp_path):
    (page := tmp_path / "live.html").write_text(Live(read_run(folders["tournament"])).snapshot("RUNNING").page)
    browser.get(page.as_uri())
    assert "had not finished" in find(browser, ".answer").text
    check_layout(browser)


def test_the_default_report_is_small_and_a_models_names_it(folders):
    assert (folders["tournament"] / "report.html").stat().st_size < 2_000_000
    assert "models:/skirmish-knn/1" in (folders["train"] / "report.html").read_text()


def test_a_large_matrix_keeps_its_labels_and_names_a_cell(browser, folders):
    browser.get((folders["200 agents"] / "report.html").as_uri())
    frame, label, heading = (
        find(browser, f"div:has(> .matrix){part}") for part in ("", " tr:last-child .text", " th:last-child")
    )
    browser.execute_script("arguments[0].scrollIntoView(); arguments[0].scrollTo(1e5, 1e5)", frame)
    edges = "const {left, top} = arguments[0].getBoundingClientRect(); return [left, top]"
    (left, top), (label_left, _), (_, heading_top) = (
        browser.execute_script(edges, one) for one in (frame, label, heading)
    )
    assert (label_left, heading_top) == pytest.approx((left, top), abs=1)
    find(browser, ".matrix tr:last-child td:nth-last-child(2)").click()
    assert find(browser, "div:has(> .matrix) + output").text.startswith(
        f"{LONG.format(199)} against {LONG.format(198)}: 49."
    )


def test_a_report_that_is_sent_alone_still_plays_its_replays(browser, folders, tmp_path):
    browser.get((folders["tournament"] / "report.html").copy_into(tmp_path).as_uri())
    find(browser, "td a").click()
    browser.switch_to.frame(find(browser, "dialog iframe"))
    WebDriverWait(browser, 60).until(lambda _: "tick 0," in find(browser, "#status").text)
    assert find(browser, ".answer").text.startswith("focus-fire (")
    find(browser, "#play").click()
    WebDriverWait(browser, 60).until(lambda _: int(find(browser, "#scrub").get_property("value")) > 2)
    browser.switch_to.default_content()
    find(browser, "dialog button").click()
    assert not find(browser, "dialog").is_displayed()


@pytest.mark.parametrize(
    ("kind", "unit"), [("tournament", "melee"), ("minirts", "tank"), ("battle", "marine"), ("empire", "piece")]
)
def test_a_replay_has_a_key_counts_steps_details_and_a_way_back(browser, folders, kind, unit):
    browser.get((folders[kind] / "replays/best.html").as_uri())
    WebDriverWait(browser, 60).until(lambda _: "tick 0," in find(browser, "#status").text)
    check_layout(browser)
    assert unit in find(browser, "#key0").text
    at_start = [find(browser, f"#left{side}").text for side in range(2)]

    # A place on a blue unit, from the middle of the field.
    x, y = browser.execute_script("""
        const field = document.getElementById("field"), { width, height } = field, scale = field.clientWidth / width;
        const { data } = field.getContext("2d").getImageData(0, 0, width, height);
        const pixel = new Uint32Array(data.buffer).indexOf(0xffb0661f);
        const place = [pixel % width - width / 2, pixel / width + 8 - height / 2];
        return place.map(length => Math.round(length * scale));
    """)
    ActionChains(browser).move_to_element_with_offset(find(browser, "#field"), x, y).click().perform()
    assert re.match(r"Blue \w+.*: \d+", find(browser, "#unit").text)

    ActionChains(browser).send_keys(Keys.RIGHT * 3, Keys.LEFT).perform()
    assert find(browser, "#scrub").get_property("value") == "2"
    ActionChains(browser).send_keys(Keys.END).perform()
    assert f"at {find(browser, '#status').text.partition(',')[0]}: " in find(browser, ".answer").text.replace(",", "")
    assert [find(browser, f"#left{side}").text for side in range(2)] != at_start
    find(browser, "#back").click()
    assert browser.current_url == (folders[kind] / "report.html").as_uri()
