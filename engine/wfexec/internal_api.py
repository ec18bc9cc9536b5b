"""Exports what the designer needs beyond the engine's public interface. Other programs must not rely on it."""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.cli.copy_outputs import save_outputs
    from wfexec.datasets.data_table import headings_in
    from wfexec.datasets.table_files import WORKBOOK_ENDINGS, sheets_of, split_sheet
    from wfexec.git_versions import committed_program
    from wfexec.history.event_text import EventFormatter, format_software, format_usage
    from wfexec.history.housekeeping import delete_runs, look_into_store, store_without_password, stored_run_of
    from wfexec.history.overview import Overview, RunSummary
    from wfexec.history.pauses import pause_after
    from wfexec.history.task_counts import TaskCounts
    from wfexec.inputs import parse_input, parse_items
    from wfexec.kernel.faults import FaultError
    from wfexec.operations.interpreters import environments_near, find_interpreter
    from wfexec.operations.python_source import module_beside
    from wfexec.operations.signatures import PythonSignature, functions_in, signature_of
    from wfexec.reuse.prediction import Prediction
    from wfexec.run_reports.differences import SECTIONS, RunComparison, compare_runs
    from wfexec.run_reports.page import run_report
    from wfexec.runtime.request import RunOptions, RunRequest
    from wfexec.runtime.reusing import predict_reuse
    from wfexec.runtime.starting import meaning_of
    from wfexec.simulation.api import record_trace
    from wfexec.simulation.calendars import Week
    from wfexec.simulation.charts.axes import LARGEST_PLOTTED, counting_axis, format_number, linear_axis, log_axis
    from wfexec.simulation.charts.builders import overview_charts
    from wfexec.simulation.charts.model import Axis, Chart, Series
    from wfexec.simulation.charts.studies import sensitivity_charts, sweep_charts
    from wfexec.simulation.figures import format_figure, scale_for
    from wfexec.simulation.previews import arrivals_in_week, draw_values, week_of
    from wfexec.simulation.report.answer import (
        SETTLING_WORDS,
        answer_lines,
        describe_bottleneck,
        describe_costed_time,
        describe_design,
        describe_sensitivity,
        describe_sweep,
        describe_verdict,
    )
    from wfexec.simulation.report.cautions import merged_cautions
    from wfexec.simulation.report.detail_tables import detail_tables, sweep_table
    from wfexec.simulation.report.tables.comparison import ComparisonRows, section_title
    from wfexec.simulation.report.tables.model import Cell, ResultTable, Sheet, SheetCell, format_times
    from wfexec.simulation.results import ComparisonRow, TargetResult
    from wfexec.simulation.stored.combining import DEFAULT_SCENARIO, ShownResult, combine_results, separate_results
    from wfexec.simulation.stored.fingerprints import Fingerprints
    from wfexec.simulation.stored.folder import FolderContents, ResultFolder
    from wfexec.simulation.stored.stored_result import StoredResult
    from wfexec.simulation.trace import ActivationSpan, CaseTrace, Departure, Period, Service, StateChange, Trace
    from wfexec.sites.probing import Probe, probe_site
    from wfexec.spreadsheets import escape_cell
    from wfexec.store.cleaning import CleaningResult
    from wfexec.store.run_repository import RunRepository
    from wfexec.task_paths import workflow_at
    from wfexec.writing.exports import save_export
    from wfexec.writing.named_files import tables_named_by
    from wfexec.writing.result_tree import ResultTree, TreeFile, format_file_size, result_tree

__all__, __getattr__ = lazy_exports(__file__)
