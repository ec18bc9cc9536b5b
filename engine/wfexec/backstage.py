"""What the window needs of the engine beyond its public interface. None of it is promised to other programs."""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfexec.datasets.sheets import headings_in
    from wfexec.datasets.table_files import WORKBOOK_ENDINGS, sheets_of
    from wfexec.inputs import read_input
    from wfexec.monitoring.narration import Narrator
    from wfexec.monitoring.overview import overview_of
    from wfexec.monitoring.tally import Tally
    from wfexec.operations.signatures import Signature, functions_in, signature_of
    from wfexec.simulation.api import draws, film, week_of
    from wfexec.simulation.calendars import Week
    from wfexec.simulation.figures import scale_for, spell_figure
    from wfexec.simulation.film import Film, Journey, Stint
    from wfexec.sites.probing import Probe, probe_site
    from wfexec.writing.exports import save_export
    from wfexec.writing.named_files import tables_named_by

__all__ = [
    "WORKBOOK_ENDINGS",
    "Film",
    "Journey",
    "Narrator",
    "Probe",
    "Signature",
    "Stint",
    "Tally",
    "Week",
    "draws",
    "film",
    "functions_in",
    "headings_in",
    "overview_of",
    "probe_site",
    "read_input",
    "save_export",
    "scale_for",
    "sheets_of",
    "signature_of",
    "spell_figure",
    "tables_named_by",
    "week_of",
]

__getattr__ = lazy_exports(
    {
        "wfexec.datasets.sheets": ["headings_in"],
        "wfexec.datasets.table_files": ["WORKBOOK_ENDINGS", "sheets_of"],
        "wfexec.monitoring.narration": ["Narrator"],
        "wfexec.monitoring.overview": ["overview_of"],
        "wfexec.monitoring.tally": ["Tally"],
        "wfexec.operations.signatures": ["Signature", "functions_in", "signature_of"],
        "wfexec.inputs": ["read_input"],
        "wfexec.simulation.api": ["draws", "film", "week_of"],
        "wfexec.simulation.calendars": ["Week"],
        "wfexec.simulation.figures": ["scale_for", "spell_figure"],
        "wfexec.simulation.film": ["Film", "Journey", "Stint"],
        "wfexec.sites.probing": ["Probe", "probe_site"],
        "wfexec.writing.exports": ["save_export"],
        "wfexec.writing.named_files": ["tables_named_by"],
    }
)
