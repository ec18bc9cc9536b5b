"""Sets the order of the commands in the menu bar. Each command's label, keys and conditions stand with its method."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QMenu, QMenuBar

from wfdesigner.app.diagram_actions import DiagramActions
from wfdesigner.app.edit_actions import EditActions
from wfdesigner.app.export_actions import ExportActions
from wfdesigner.app.file_actions import FileActions
from wfdesigner.app.help_actions import HelpActions
from wfdesigner.app.tab_actions import TabActions
from wfdesigner.app.view_actions import ViewActions
from wfdesigner.commands import Commands, Handler
from wfdesigner.features.composition.actions import CompositionActions
from wfdesigner.features.debugger.actions import DebuggerActions
from wfdesigner.features.diff.actions import DiffActions
from wfdesigner.features.runs.actions import RunActions
from wfdesigner.features.runs.option_actions import RunOptionActions
from wfdesigner.features.runs.result_actions import ResultActions
from wfdesigner.features.runs.store_actions import StoreActions
from wfdesigner.features.simulation.actions import SimulationActions
from wfdesigner.features.sites.actions import SiteActions
from wfdesigner.features.task_grid.actions import TaskGridActions


class _Submenu(NamedTuple):
    title: str
    method: Handler


_Group = Sequence[Handler | _Submenu | QMenu]  # a separator stands between two groups


def create_menus(bar: QMenuBar, commands: Commands, run_on_menu: QMenu) -> list[QMenu]:
    """Returns the menus of one tab, which the window puts into the bar while that tab is in front."""
    menus: dict[str, list[_Group]] = {
        "&File": [
            [FileActions.new, TabActions.add, FileActions.choose, TabActions.close],
            [FileActions.save, FileActions.save_as],
            [DiffActions.compare_with_file, DiffActions.compare_with_commit],
            [
                ExportActions.export_picture,
                ExportActions.copy_picture,
                ExportActions.export_bpmn,
                ResultActions.export_report,
                _Submenu("Export P&rovenance", RunActions.export_provenance),
            ],
            [FileActions.quit],
        ],
        "&Edit": [
            [EditActions.undo, EditActions.redo],
            [
                EditActions.cut,
                EditActions.copy,
                EditActions.paste,
                EditActions.duplicate,
                EditActions.delete,
                EditActions.delete_and_mend,
                EditActions.select_all,
            ],
            [
                EditActions.add,
                DiagramActions.connect_to,
                EditActions.rename,
                CompositionActions.suggest_steps,
                EditActions.extract,
                EditActions.inline,
            ],
        ],
        "&View": [
            [ViewActions.show_view, TaskGridActions.edit_tasks],
            [ViewActions.find_task, ViewActions.go_inside, ViewActions.go_out, ViewActions.toggle_gates],
            [ViewActions.zoom_in, ViewActions.zoom_out, ViewActions.fit],
            [TabActions.switch],
            [_Submenu("&Theme", ViewActions.choose_theme)],
        ],
        "&Diagram": [
            [DiagramActions.toggle_lanes, DiagramActions.add_lane, DiagramActions.move_to_lane],
            [DiagramActions.add_note, DiagramActions.add_frame, _Submenu("Colou&r", DiagramActions.colour)],
            [DiagramActions.toggle_open, DiagramActions.straighten],
        ],
        "&Arrange": [[EditActions.align], [EditActions.distribute], [EditActions.lay_out]],
        "&Run": [
            [
                RunActions.run,
                RunActions.run_with_reuse,
                RunActions.run_with_reuse_and_other_inputs,
                RunActions.run_with_stand_ins,
                RunActions.stop,
                RunActions.resume,
            ],
            [RunActions.try_selected_task, RunActions.run_up_to_here, RunActions.run_again],
            [run_on_menu, SiteActions.show_sites, RunActions.toggle_policy],
            [RunOptionActions.choose_python, RunOptionActions.toggle_keep_going],
            [ResultActions.show_files, ResultActions.compare_runs],
            [StoreActions.save_outputs, StoreActions.delete_runs, StoreActions.choose_store],
        ],
        "&Debug": [
            [DebuggerActions.start],
            [DebuggerActions.go_on, DebuggerActions.step, DebuggerActions.pause],
            [DebuggerActions.toggle_breakpoint, DebuggerActions.remove_breakpoints],
        ],
        "&Simulate": [
            [SimulationActions.simulate, SimulationActions.cancel],
            [SimulationActions.show_heat_map, SimulationActions.show_animation],
            [SimulationActions.rank_assumptions, SimulationActions.show_earlier_results],
            [SimulationActions.save_report, SimulationActions.save_workbook, SimulationActions.save_tables],
            [SimulationActions.fit_to_runs],
        ],
        "&Help": [
            [HelpActions.show_manual, HelpActions.show_gestures, HelpActions.toggle_legend],
            [HelpActions.show_log],
        ],
    }
    created = [QMenu(title, bar) for title in menus]
    for menu, groups in zip(created, menus.values(), strict=True):
        for group in groups:
            if not menu.isEmpty():
                menu.addSeparator()
            for entry in group:
                if isinstance(entry, QMenu):
                    menu.addMenu(entry)
                elif isinstance(entry, _Submenu):
                    menu.addMenu(entry.title).addActions(commands.all_of(entry.method))
                else:
                    menu.addActions(commands.all_of(entry))
    return created
