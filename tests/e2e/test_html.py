"""`lapse report --html`, and the same page from `lapse serve`: its data, and then the page in Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from energy_rig import Puppet, one_package, variables
from harness import SOURCE
from test_cuda import SAXPY, STEP, Cuda, kernel
from test_llama import Llama, record as record_model
from test_serve import Server, go_on, start

HOSTILE_NAMES = {  # as recorded: as shown
    b"</script><script>alert(1)</script>": "</script><script>alert(1)</script>",
    b"<!--<script>": "<!--<script>",
    b"<img src=x onerror=alert(1)>": "<img src=x onerror=alert(1)>",
    b"\"'&amp;`${1}`\\": "\"'&amp;`${1}`\\",
    b"two\nlines\x1b": "two\\nlines\\x1b",
    b"\xff \xe2\x80\xae": "\\xff \\u202e",
    b"__proto__": "__proto__",
    "größe 時間".encode(): "größe 時間",
}
NAMES = "#tree tbody .name > :first-child"


def write_page(lab, *options):
    assert lab.run(lab.lapse, "report", "--html", "out.html", *options, "out.lapse").stdout == ""
    return lab.folder / "out.html"


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text(), re.S)[1])


def show_on_a_phone(lab, browser):
    browser.show(write_page(lab), width=340)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 340
    assert not re.search("NaN|undefined|null|Infinity", browser.evaluate("document.querySelector('main').innerHTML"))


def record_ranks(lab, *work_ms):
    ranks = [subprocess.Popen([lab.scenario, "works_then_waits", str(ms), "other"], cwd=lab.folder,
                              env={**lab.env, "LAPSE_OUT": f"{rank}.part", "SLURM_PROCID": str(rank)},
                              stdout=subprocess.DEVNULL) for rank, ms in enumerate(work_ms)]
    assert [rank.wait() for rank in ranks] == [0] * len(ranks)
    lab.run("sh", "-c", "cat *.part >out.lapse")


class Browser:
    """Its methods are the actions of drive_browser.mjs. An error on the page, or a request to elsewhere, fails."""

    def __init__(self, process):
        self.process = process

    def __getattr__(self, action):
        def call(*arguments):
            print(json.dumps([action, *arguments]), file=self.process.stdin, flush=True)
            answer = json.loads(self.process.stdout.readline().replace("\xa0", " "))
            assert answer["problems"] == []
            return answer["result"]
        return call

    def show(self, page, width=1200, scheme="light"):
        self.open(page.as_uri(), width, scheme)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def sections(self):
        return self.texts("section:visible h2")

    def focused(self):
        return self.evaluate("(document.activeElement.querySelector('.name a') ?? document.activeElement).textContent")


@pytest.fixture(scope="module")
def browser(request):
    if request.config.getoption("--sanitizer"):
        pytest.skip("the browser's time would test nothing that is sanitized")
    chromium = shutil.which("chromium")
    if not (chromium and shutil.which("node") and (SOURCE / "build/tools/node_modules/playwright-core").exists()):
        pytest.skip("needs chromium, node and playwright-core, which scripts/test installs")
    with subprocess.Popen(["node", SOURCE / "tests/e2e/drive_browser.mjs", chromium], encoding="utf-8",
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Browser(process)


@pytest.fixture
def server(lab):
    if not list(lab.build.glob("lib*/**/lapse-serve")):
        pytest.skip("lapse was built without libmicrohttpd")
    started = Server(lab, ["--port", "0"], None)
    yield started
    if started.process.returncode is None:
        started.stop()


def test_the_page_has_the_figures_of_the_json_report(lab):
    report = lab.record(lab.scenario, "everything")
    data = data_of(write_page(lab))
    assert all(data["report"][key] == report[key] for key in report.keys() - {"spans", "sites", "processes", "threads"})
    assert [[data["names"][row[0]][0], row[1], row[3], *row[6:13]] for row in data["tree"]] == [
        [row["path"][-1], len(row["path"]), *(row[key] for key in
                                              "count total_ns self_ns mean_ns p50_ns p99_ns max_ns missed".split())]
        for row in report["spans"]]
    for row, site in zip(data["sites"], report["sites"], strict=True):
        bars = row[18:]
        assert sum(bars[2::3]) == site["timed"]
    for layer in data["time"]["sites"]:
        assert sum(layer["self_ns"]) == report.site(data["names"][layer["site"]][0])["self_ns"]
    assert len(data["around_misses"]) == len(report["misses"]) > 0


def test_options_choose_the_rows_and_the_time_but_not_the_findings(lab):
    lab.record(lab.scenario, "everything")
    whole, part = data_of(write_page(lab)), data_of(write_page(lab, "--filter", "TASK", "--to", "1 ms"))
    assert [part["names"][row[0]][0] for row in part["tree"]] == ["main", "task"]
    assert (part["time"]["to_ns"], part["findings"]) == (1000000, whole["findings"])
    assert data_of(write_page(lab, "--limit", "2"))["over_limit"] == len(whole["tree"]) - 2


def test_mistakes_are_named_and_no_profile_is_overwritten(lab):
    lab.record(lab.scenario, "names", "a")
    before = (lab.folder / "out.lapse").read_bytes()

    def complaint(*words, status=2):
        return lab.run(lab.lapse, "report", *words, status=status).stderr

    assert "is a profile" in complaint("--html", "out.lapse", "out.lapse")
    assert (lab.folder / "out.lapse").read_bytes() == before
    (lab.folder / "run.0.sum").touch()
    assert "is a profile" in complaint("--html", "run.0.sum", "run.1.sum")
    assert "--json does not go with --html" in complaint("--html", "x", "--json", "out.lapse")
    assert "No such file or directory" in complaint("--html", "none/x", "out.lapse", status=1)
    assert "No space left" in complaint("--html", "/dev/full", "out.lapse", status=1)
    assert "cannot read" in complaint("--html", "x", "none.lapse", status=1) and not (lab.folder / "x").exists()
    assert lab.text("--html", "-") == write_page(lab).read_text()


def test_a_slow_rank_is_found_and_has_its_lane(lab):
    record_ranks(lab, 10, 10, 390, 10)
    data = data_of(write_page(lab))
    findings = {finding["kind"]: finding for finding in data["findings"]}
    solve = lab.report()["balance"]["working"][0]
    assert [findings["imbalance"][key] for key in ("member", "time_ns", "usual_ns")] == [
        2, solve["max_ns"], solve["mean_ns"]]
    assert [data["names"][findings[kind]["site"]][0] for kind in ("imbalance", "waiting")] == ["solve", "barrier"]
    assert max(data["time"]["lanes"], key=lambda lane: sum(lane["busy"]))["name"] == "rank 2"


def test_the_server_gives_the_data_of_all_processes_or_of_one(lab, server):
    def names(query):
        data = json.loads(server.request("/page-data" + query).body)
        return [data["names"][row[0]][0] for row in data["sites"]]

    assert names("") == []
    first, second = start(lab, "served_names", "first"), start(lab, "served_names", "second")
    assert (names(""), names(f"?pid={second.program}"), names("?pid=1")) == (["first", "second"], ["second"], [])
    assert [server.request(f"/?pid={text}").status for text in ("x", "0", "-1", "99999999999")] == [400] * 4
    page = server.request(f"/?pid={first.program}")
    assert page.getheader("Content-Type") == "text/html; charset=utf-8" and b'["first", ' in page.body


def test_sections_appear_only_with_data_and_fit_a_phone(lab, browser):
    lab.record(lab.scenario, "known_times")
    browser.show(write_page(lab))
    assert browser.sections() == ["Tree", "Flame graph", "Latency"]
    lab.record("true")
    browser.show(write_page(lab))
    assert browser.sections() == ["Findings"] and "No spans were recorded" in browser.text("#findings")
    lab.record(lab.scenario, "everything")
    show_on_a_phone(lab, browser)
    assert browser.sections() == browser.texts("nav a:visible") == [
        "Findings", "Tree", "Flame graph", "Latency", "Utilisation", "Heat map", "Balance", "Deadlines", "Triggers",
        "Phases", "Gauges", "Run"]
    assert "wind down" in browser.text("#phases") and "marks: begun" in browser.text("#utilisation .legend")


def test_text_has_enough_contrast_in_both_themes(lab, browser):
    def luminance(name):
        digits = browser.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{name}')")[1:]
        parts = [part / 255 for part in bytes.fromhex(digits if len(digits) == 6 else digits * 2)]
        return sum(weight * ((part + 0.055) / 1.055) ** 2.4 for weight, part in zip((0.2126, 0.7152, 0.0722), parts))

    def page_if_readable():
        grounds = [luminance(name) for name in ("page", "card", "hover")]
        for text in map(luminance, ("ink", "quiet", "accent", "good", "warn", "bad")):
            assert all((max(text, ground) + 0.05) / (min(text, ground) + 0.05) >= 4.5 for ground in grounds)
        return grounds

    lab.record(lab.scenario, "names", "a")
    browser.show(write_page(lab), scheme="dark")
    dark = page_if_readable()
    browser.click(".theme")
    assert max(dark) < 0.1 and min(page_if_readable()) > 0.8
    browser.show(write_page(lab), scheme="light")
    browser.click(".theme")
    assert page_if_readable() == dark


def test_the_tree_sorts_searches_and_reads_as_the_text_report(lab, browser):
    lab.record(lab.scenario, "known_times")
    browser.show(write_page(lab))
    for key in "count", "p99", "max":
        browser.click(f"#tree th button:text-is('{key}')")
        assert browser.texts(NAMES) == [row["path"][0] for row in lab.report("--sort", key)["spans"]]
    browser.click("#tree th button:text-is('max')")
    assert browser.texts(NAMES) == ["often", "heavy", "rare", "spiky"]
    for typed, found in (" AR ", ["rare"]), ("*y", ["heavy", "spiky"]), ("(", []), ("o?ten", ["often"]):
        browser.fill("#tree input", typed)
        assert browser.texts(NAMES) == found
    (line,) = re.findall(r"^ +(.*?) +often \[async\]$", lab.text(), re.M)[-1:]
    assert [cell.replace("µ", "u") for cell in browser.texts("#tree tbody td")[1:]] == re.split("  +", line)


def test_a_sampled_total_is_marked_with_the_interval_of_the_text_report(lab, browser):
    lab.record(lab.scenario, "tiny_spans", env={"LAPSE_BUDGET": "1%"})
    browser.show(write_page(lab))
    assert [remark.replace("µ", "u") for remark in browser.texts("#tree .remark") if "estimate" in remark] == [
        re.search(r"tiny \[(estimate .*)\]", lab.text("--wide"))[1]]


def test_a_wide_tree_shows_its_rows_in_parts(lab, browser):
    lab.record(lab.scenario, "many_names", "500")
    browser.show(write_page(lab))
    assert browser.texts(NAMES)[24:] == ["476 more"]
    browser.focus("#tree tbody tr")
    browser.press("End", "Enter")
    names = browser.texts(NAMES)
    assert names[224:] == ["276 more"] and browser.focused() == names[24]
    browser.fill("#tree input", "name")
    browser.click("#tree .more")
    assert len(browser.texts(NAMES)) == 500


def test_the_keys_fold_the_tree_zoom_the_flame_graph_and_read_the_charts(lab, browser):
    lab.record(lab.scenario, "everything")
    browser.show(write_page(lab))
    browser.focus("#tree th:last-child button")
    browser.press("Tab", "ArrowLeft")
    assert browser.texts(NAMES) == ["main"]
    browser.press("ArrowRight", "ArrowDown")
    assert browser.focused() == browser.texts(NAMES)[1]

    browser.press("Tab", "Tab", "ArrowDown", "ArrowDown")
    frame = browser.focused().split()[0]
    browser.press("Enter")
    assert [text.split()[0] for text in browser.texts(".flame .faint")] == ["all", "main"]
    assert browser.evaluate("document.activeElement.offsetWidth - document.querySelector('.flame').offsetWidth") >= -1
    assert browser.text("#flame .status").startswith(frame)
    browser.press("Escape")
    assert browser.texts(".flame .faint") == []

    browser.focus("#latency [aria-pressed=true]")
    before = browser.text("#latency h3 code")
    browser.press("ArrowDown")
    assert before != browser.text("#latency h3 code") == browser.text("#latency :focus .name")
    browser.focus("#heat .chart")
    before = browser.text("#heat .tip strong")
    browser.press("ArrowDown")
    assert {before.split()[0], browser.text("#heat .tip strong").split()[0]} == {"scenario", "helper"}


def test_a_finding_leads_to_its_evidence(lab, browser):
    (miss,) = lab.record(lab.scenario, "late_slot", "sleeping")["misses"][:1]
    browser.show(write_page(lab))
    assert re.match(r"\d+ miss(es)?slot missed its 100 ms deadline.*off the CPU", browser.texts("#findings li")[0])
    browser.click("[data-kind=missed] a")
    assert browser.text(":target h2") == "Deadlines"
    assert f"slot with tag {miss['tag']}" in browser.text("#deadlines .facts")
    browser.hover("#deadlines .chart", 700, 68)
    assert browser.text("#deadlines .tip strong") == "decode"
    browser.click("[data-kind=top_cost] a")
    assert browser.text(":target mark") == "decode"
    browser.click("#tree a:has-text('slot')")
    assert browser.text(":target h3 code") == "slot" and "deadline" in browser.texts("#latency .chart text")


def test_an_engine_gets_its_pace_and_its_latencies(lab, browser):
    (model,) = lab.record(lab.build / "examples/tokens")["inference"]
    page = write_page(lab)
    (pace,) = [finding for finding in data_of(page)["findings"] if finding["kind"] == "tokens"]
    assert [pace[key] for key in ("figure", "time_ns", "usual_ns")] == [
        model["decode"]["tokens_per_second"], model["first_token"]["p50_ns"], model["between_tokens"]["p50_ns"]]
    browser.show(page)
    browser.click("[data-kind=tokens] a")
    assert browser.text(":target .model > h3") == model["model"]
    assert browser.texts("#tokens tr:has-text('between tokens') td")[1] == f"{model['between_tokens']['count']:,}"
    browser.focus("#tokens .chart")
    assert browser.text("#tokens :focus .tip strong").startswith("prefill")


def test_llama_cpp_gets_its_operators_by_type_role_and_layer(lab, browser):
    llama = Llama("9222", lab.folder)
    _, model = record_model(lab, llama.driver, llama.model, "team", operators=True)
    decode, table = model["decode"], "[aria-label='Operators in decode']"
    show_on_a_phone(lab, browser)
    assert browser.texts("#tokens .tiles dd")[-1] == f"{decode['cpu_percent']:.1f}%".replace("100.0", "100")
    assert browser.texts(f"{table} .name code") == [row["type"] for row in decode["by_type"][:5]]
    browser.click("#tokens button:text-is('By role')")
    assert browser.texts(f"{table} .name code") == [row["role"] or "none" for row in decode["by_role"][:5]]
    browser.click("#tokens button:text-is('By layer')")
    assert browser.texts(f"{table} .name code") == ["0", "1", "none"]
    first = decode["by_layer"][0]
    assert [float(cell[:-1]) for cell in browser.texts(f"{table} td")[2:4]] == pytest.approx(
        [100 * first["total_ns"] / decode["total_ns"], 100 * first["waited_ns"] / (2 * first["total_ns"])], abs=0.051)


def test_power_is_drawn_for_each_sensor_site_and_phase(lab, browser):
    rapl = one_package(lab).zone("intel-rapl:0:0", "core")
    puppet = Puppet(lab, variables(rapl))
    puppet("phase", "steps")
    for name, joules in ("read", 500), ("solve", 1000):
        puppet("push", name)
        rapl.draw(joules)
        rapl.draw(7, "intel-rapl:0:0")
        puppet("pop")
    (phase,) = puppet.finish()["energy"]["phases"]
    show_on_a_phone(lab, browser)
    assert browser.texts("#power .tiles dd")[::2] == ["1.5 kJ", "1.5 kJ"]
    assert browser.texts("[aria-label='Energy by site'] .name code") == ["solve", "read"]
    assert browser.texts("[aria-label='Energy by site'] td.share") == ["1 kJ", "500 J"]
    assert browser.texts("[aria-label='Energy by phase'] td")[:2] == ["steps" + "too short" * phase["too_short"],
                                                                      "1.5 kJ"]
    assert browser.texts("[aria-label=Sensors] tr:has-text('core') td")[2:4] == ["no", "14 J"]
    assert browser.texts("#power h3 code") == ["power of package-0", "power of package-0/core"]
    browser.focus("#power .chart")
    browser.press("End")
    assert browser.text("#power :focus .tip b") == "0 W"


def test_a_gpu_gets_its_overlap_its_work_and_its_missing_records(lab, browser):
    Cuda.of_any_version(lab).record(STEP + kernel(0, 0))
    show_on_a_phone(lab, browser)
    name, busy, _, *parts = browser.texts("[aria-label=Devices] td")
    assert (name, busy, parts) == ("GPU 0", "11.0 ms", ["7.00 ms", "6.00 ms", "2.00 ms", "5.00 ms", "1.00 ms"])
    assert browser.texts("[aria-label=Kernels] tr:has-text('saxpy') td") == [SAXPY, "4.00 ms", "2", *["2.00 ms"] * 2]
    assert browser.texts("[aria-label=Copies] tr:has-text('pageable') td")[-2:] == ["4 KiB", "1.95 MiB/s"]
    assert browser.texts("[aria-label=Memsets] td")[-2:] == ["100 B", "97.7 KiB/s"]
    assert browser.text("#gpu .caption").startswith("1 record was left out for having no times")


def test_a_crash_is_the_first_finding(lab, browser):
    lab.run(*lab.launched(lab.scenario, "dies", "abort"), status=-signal.SIGABRT)
    browser.show(write_page(lab))
    assert re.match("SIGABRT .*had been in doomed", browser.texts("#findings li")[0])
    assert sorted(browser.texts("#run td.name")) == ["main › doomed", "task › lock"]


def test_names_stay_text(lab, browser):
    lab.run(*lab.launched(lab.scenario, "served_names", *map(os.fsdecode, HOSTILE_NAMES)))
    browser.show(write_page(lab))
    browser.click("#gauges .more")
    for selector in NAMES, "#latency .sites .name", "#gauges h3 code":
        assert sorted(browser.texts(selector)) == sorted(HOSTILE_NAMES.values())
    assert browser.evaluate("[document.scripts.length, document.images.length]") == [2, 0]


def test_the_live_page_follows_a_program_and_keeps_the_readers_place(lab, browser, server):
    browser.open(server.url.strip(), 1200, "light")
    assert browser.sections() == [] and "Waiting for a program" in browser.text(".live")
    process = start(lab, "served_radio")
    browser.wait("#tree td:text-is('100')")
    browser.fill("#tree input", "slot")
    browser.focus("#tree tbody tr")
    go_on(process)
    browser.wait("#tree td:text-is('105')")
    assert browser.texts(NAMES) == [browser.focused()] == ["slot"]
    start(lab, "served_names", "other")
    browser.choose(".live select", str(process.program))
    browser.wait("#tree tr:has-text('main')")
    assert sorted(browser.texts(NAMES)) == ["main", "slot"]
    lab.finish(process)
    browser.wait(".live :text('Ended')")
    assert sorted(browser.texts(NAMES)) == ["main", "slot"]
    server.stop()
    browser.wait(".live :text('No answer')")
