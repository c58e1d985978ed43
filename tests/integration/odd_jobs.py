"""Jobs for a build process. They are apart from their tests, whose imports would take it seconds."""

import os
import signal
import threading
import time


def priority(_):
    return os.sched_getscheduler(0), os.getpid()


class StopsWhileSent:
    def __reduce__(self):
        signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGSTOP))
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        return int, ()


def send_half_a_model(_):
    return [bytes(100 << 20), StopsWhileSent()] if os.sched_getscheduler(0) == os.SCHED_IDLE else "built"


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def deadlock(_):
    threading.Event().wait()


def compute_for_ever(_):
    while True:
        pass


def compute_a_while(_):
    until = time.process_time() + 1
    while time.process_time() < until:
        pass
    return "built"
