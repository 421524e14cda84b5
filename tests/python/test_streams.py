import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import ferry
import pytest
from numpy.testing import assert_array_equal

SIZE = (64, 48)


def test_stream(device, image):
    plan = ferry.Plan(device, [ferry.scale(1, 0)], "bgr8", SIZE)
    stream = ferry.Stream(plan, depth=2, push_timeout=0.001)
    assert stream.try_pop() is None
    assert stream.push(image[::-1], tag=7)
    assert stream.push(image, changes={0: ferry.scale(-1, 255)})
    assert stream.full() and not stream.push(image)
    stream.close()
    first, second = iter(stream.pop, None)
    assert first.tag == 7
    assert_array_equal(first.image, image[::-1])
    assert_array_equal(second.images[0], 255 - image)


def test_stream_releases_the_gil_while_it_waits(device, image):
    stream = ferry.Stream(ferry.Plan(device, [ferry.scale(1, 0)], "bgr8", SIZE), depth=1)
    with ThreadPoolExecutor(1) as pool:
        tags = pool.submit(lambda: [result.tag for result in iter(stream.pop, None)])
        for tag in range(5):
            stream.push(image, tag=tag)
        stream.close()
        assert tags.result() == [0, 1, 2, 3, 4]


def test_ctrl_c_ends_a_blocked_push_or_pop(device, image):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores the signal.
    stream = ferry.Stream(ferry.Plan(device, [ferry.scale(1, 0)], "bgr8", SIZE), depth=1)
    for blocking_call in stream.pop, lambda: stream.push(image) and stream.push(image):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            blocking_call()


def test_interpreter_exits_while_a_daemon_thread_waits():
    script = """
import ferry, threading, time

class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

stream = ferry.Stream(ferry.Plan(ferry.Device(), [ferry.scale(1, 0)], "bgr8", (64, 48)))
threading.Thread(target=stream.pop, daemon=True).start()
slow_exit = SlowExit()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, b"")
