"""`list`, `bench` and `ui`."""

import builtins
import signal

from playwright.sync_api import expect
from support import all_ended, browser_page, descendants, launched, wait_until

from tiltyard import sweeps


def test_list_shows_parameters_with_their_ranges(tiltyard):
    agents = {row["agent"]: row for row in tiltyard("list", "agents", "--game", "skirmish", "--json").json["agents"]}
    assert agents["attack-move"]["parameters"]["period"].items() >= {"default": 50, "low": 1, "high": 1000}.items()
    for what, expected in [
        ("games", "skirmish"),
        ("agents", "1 to 1000"),
        ("scenarios", "ranged.hp=40"),
        ("runs", "no runs"),
    ]:
        listed = tiltyard("list", what).out
        assert expected in listed
        assert max(map(len, listed.splitlines())) <= 120
        assert "marine.minerals" not in listed


def test_importing_every_job_hides_no_built_in():
    assert set(sweeps.__all__) & set(vars(builtins)) == set()


def test_bench_reports_rates_of_real_work(tiltyard):
    case = tiltyard("bench", "skirmish", "--seconds", 0.02, "--json").json["skirmish"]
    assert case["unit"] == "matches"
    assert case["rate"] > 0
    assert 500 < case["each"]["ticks"] < 1000


def test_the_link_opens_on_the_report_and_survives_a_reload(home):
    sweeps.tournament(agents=["random", {"name": "elsewhere", "agent": "random"}], pairs=1)
    long_named = {"name": "a-long-label-that-differs-only-at-its-end(period=9)", "agent": "attack-move(period=9)"}
    board = sweeps.tournament(agents=["random", "focus-fire", "stand-ground", long_named], pairs=10).leaderboard
    with launched("ui") as process, browser_page() as page:
        link = process.stdout.readline().strip()
        assert link.startswith("http://127.0.0.1:")
        report = page.frame_locator("iframe")
        for arrive in (lambda: page.goto(link), page.reload, lambda: (page.goto("about:blank"), page.go_back())):
            arrive()
            report.get_by_role("heading", name="Head to head", exact=True).wait_for()
            expect(report.get_by_text(f"{board[0].elo_low:+.0f} to {board[0].elo_high:+.0f}")).to_be_in_viewport()
        report.get_by_role("link").first.click()
        report.frame_locator("iframe").get_by_text("tick 0,").wait_for()
        report.get_by_role("button", name="Back to the report").click()
        expect(report.locator("dialog")).to_be_hidden()

        page.goto(next(line for line in process.stderr if "table of runs" in line).split()[-1])
        name = page.get_by_role("link", name=long_named["name"])
        name.wait_for()
        assert name.evaluate("link => link.scrollWidth < link.closest('[role=gridcell]').clientWidth")
        assert name.bounding_box()["width"] > 5 * len(long_named["name"])
        page.set_viewport_size({"width": 1920, "height": 900})
        page.locator("[role=gridcell][col-id$='`elo`']").first.wait_for()

        def column(name):
            cells = page.locator(f"[role=gridcell][col-id$='`{name}`']").all()
            return [cell.inner_text().split()[-1] for cell in sorted(cells, key=lambda cell: cell.bounding_box()["y"])]

        assert column("Run Name") == [row.agent for row in board]
        assert [float(text) for text in column("elo")] == [row.elo for row in board]
        server = descendants(process)
        process.send_signal(signal.SIGINT)
        wait_until(lambda: all_ended(server))
