"""Starting Chromium, Firefox and WebKit, with a fake camera and software WebGL."""

import os
import shutil

from selenium import webdriver

from tools.browsers import find_chromium, find_mini_browser, software_vulkan

os.environ |= {"SE_OFFLINE": "true", "SE_AVOID_STATS": "true"}

SOFTWARE_WEBGL = ("--enable-unsafe-swiftshader", "--use-angle=swiftshader")
# Without Vulkan, a page that uses a WebGPU canvas loses its device.
SOFTWARE_WEBGPU = (
    *(*SOFTWARE_WEBGL, "--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"),
    *("--enable-features=Vulkan", "--use-vulkan=swiftshader"),
)
_CHROMIUM_FLAGS = (
    *("--headless", "--no-first-run", "--disable-quic", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"),
    *("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"),
    "--js-flags=--expose-gc",
    "--disable-smooth-scrolling",  # on a busy machine, a key's scroll may be dropped before it moves
)
_FIREFOX_PREFERENCES = {
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    "webgl.force-enabled": True,
    "dom.max_script_run_time": 0,
    # A look at a worker's canvas deadlocks for this long if that worker is reading video.
    "gfx.offscreencanvas.snapshot-timeout-ms": 200,
    "privacy.reduceTimerPrecision": False,
}
_WEBKIT_FLAGS = (
    "--autoplay-policy=allow-without-sound",
    *("--enable-media-stream=true", "--enable-mock-capture-devices=true"),
    "--features=-MockCaptureDevicesPrompt,-GetUserMediaRequiresFocus",
    # Python on a page, unlike a worker, keeps its 4 GB of addresses while that page is kept for Back.
    "--enable-page-cache=false",
)
_WEBKIT_VARIABLES = {
    # Safari gives it to an isolated page, and WebKitGTK only on request.
    "JSC_useSharedArrayBuffer": "1",
    # Compiling wasm beside the thread that runs it is the likely cause of a rare corrupt Pyodide.
    "JSC_useConcurrentJIT": "0",
}


def _chromium(flags):
    options = webdriver.ChromeOptions()
    options.binary_location = find_chromium()
    for flag in (*_CHROMIUM_FLAGS, *flags, *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def _firefox(has_webgpu):
    options, environment = webdriver.FirefoxOptions(), dict(os.environ)
    options.binary_location = shutil.which("firefox")
    options.add_argument("--headless")
    for preference, value in _FIREFOX_PREFERENCES.items():
        options.set_preference(preference, value)
    if has_webgpu:
        environment["VK_DRIVER_FILES"] = str(software_vulkan())
        for preference in ("dom.webgpu.enabled", "gfx.webgpu.ignore-blocklist"):
            options.set_preference(preference, True)
    service = webdriver.FirefoxService(shutil.which("geckodriver"), env=environment)
    return webdriver.Firefox(options, service)


def _webkit(flags, variables):
    options = webdriver.WebKitGTKOptions()
    options.binary_location = find_mini_browser()
    for flag in ("--automation", *flags):
        options.add_argument(flag)
    environment = os.environ | variables
    return webdriver.WebKitGTK(
        options, webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"), env=environment)
    )


def start_browser(name, flags=SOFTWARE_WEBGL, *, top_tier=False, own_settings=False):
    """A Selenium driver.

    Args:
        flags: for Chromium. SOFTWARE_WEBGPU gives Firefox an adapter too, which has fp16.
        top_tier: whether WebKit uses its optimizing wasm compiler, as the others always do. That
            adds seconds to each start of Python, so it is for the tests of the kernels.
        own_settings: whether WebKit is left as users have it, with none of our flags or variables.
    """
    variables = _WEBKIT_VARIABLES | {"JSC_useOMGJIT": str(int(top_tier))}
    driver = {
        "chromium": lambda: _chromium(flags),
        "firefox": lambda: _firefox(flags == SOFTWARE_WEBGPU),
        "webkit": lambda: _webkit((), {}) if own_settings else _webkit(_WEBKIT_FLAGS, variables),
    }[name]()
    driver.command_executor.client_config.timeout = 600
    driver.set_script_timeout(120)
    return driver


def run_js(driver, body, *arguments):
    """Run the body of an async function, which has `args`, and return what it returns."""
    failed, value = driver.execute_async_script(
        f"""const args = [...arguments], done = args.pop();
        (async () => {{ {body} }})().then(
          (value) => done([false, value]),
          (error) => done([true, `${{error}}\\n${{error?.stack}}`]));""",
        *arguments,
    )
    assert not failed, value
    return value
