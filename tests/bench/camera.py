"""A whole camera loop in Chromium, whose fake camera can give 1080p at 60 frames a second."""

from pathlib import Path

from tests.harness.drivers import run_js, start_browser
from tests.harness.sites import wait_for

FLAGS = ("--disable-gpu", "--use-fake-device-for-media-stream=fps=60")
WARM_UP, TIMED, LONG = 100, 400, 2000


def resident_bytes(pid):
    """Of a process and all of its descendants."""
    children = [
        child
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for child in path.read_text().split()
    ]
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 + sum(
        map(resident_bytes, children)
    )


def long_run(driver):
    """The page's processor time for each frame, and how much memory grew."""
    driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    states = []
    for count in (WARM_UP, LONG):
        state = run_js(
            driver, "const { times, ...rest } = await watch(args[0], false); return rest", count
        )
        metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        state["busy"] = next(m["value"] for m in metrics if m["name"] == "TaskDuration")
        states.append(state | {"resident": resident_bytes(driver.service.process.pid)})
    growth = {key: states[1][key] - states[0][key] for key in states[0]}
    return growth | {"page": growth["busy"] * 1000 / LONG}


def measure(url):
    found = {"loops": []}
    with start_browser("chromium", FLAGS) as driver:
        driver.set_script_timeout(500)
        for place in ("page", "worker"):
            driver.get(f"{url}camera.html?{place}")
            wait_for(driver, "!!window.loop")
            for draws in (False, True):
                run_js(driver, "await loop(...args)", WARM_UP, draws)
                loop = run_js(driver, "return loop(...args)", TIMED, draws)
                found["loops"].append(loop | {"place": place, "draws": draws})
        return found | long_run(driver)
