"""Starting Qt and opening the window."""

import atexit
import ctypes
import signal
import sys
from pathlib import Path

lazy from PySide6.QtCore import QEvent
lazy from PySide6.QtGui import QIcon

from ddasim import library
from ddasim_app.runtime.system_libraries import check_qt_libraries
from ddasim_resources import RESOURCE_DIRECTORY
lazy from ddasim_app.runtime.garbage_collector import GarbageCollector
lazy from ddasim_app.runtime.theme import apply_theme, get_saved_theme
lazy from ddasim_app.window.application import Application
lazy from ddasim_app.window.error_reporter import ErrorReporter
lazy from ddasim_app.window.main_window import MainWindow

FIRST_EXAMPLE = "blocking"


def start_qt() -> Application:
    check_qt_libraries()
    if sys.platform == "win32":
        # Without its own ID, the taskbar groups the window under python.exe and shows Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("ddasim")
    application = Application(["ddasim"])
    application.setApplicationName("ddasim")
    application.setDesktopFileName("ddasim")
    application.setStyle("Fusion")
    apply_theme(get_saved_theme())
    application.setWindowIcon(QIcon(str(RESOURCE_DIRECTORY / "icons" / "ddasim.svg")))
    GarbageCollector(application)
    if application.platformName() == "offscreen":
        # This clipboard outlives the interpreter, and would free Python's data after finalization.
        atexit.register(application.clipboard().clear)
    # PySide releases the GIL in most calls, and the default interval would cost 5 ms for each reacquisition.
    sys.setswitchinterval(0.0001)
    return application


def show_window(file: str | None = None) -> MainWindow:
    window = MainWindow(library.example(FIRST_EXAMPLE).load())
    sys.excepthook = ErrorReporter(window, window.files.recovery)
    if isinstance(application := Application.instance(), Application):
        application.file_open_requested.connect(window.files.open_path)
    window.show()
    if file:
        window.files.open_path(Path(file))
    window.files.offer_recovery()
    return window


def open_window(file: str | None) -> int:
    application = start_qt()
    # Ctrl+C in the terminal ends the process immediately, and the next launch offers to recover unsaved changes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = show_window(file)
    exit_status = application.exec()
    destroy_window(window)
    return exit_status


def destroy_window(window: MainWindow) -> None:
    """Delete `window` now. At exit, PySide deletes plot items in any order, and their event handlers then fail."""
    window.deleteLater()
    Application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
