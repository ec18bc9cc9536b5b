"""Lists the kinds of index file that are delivered beside a result, although they are no outputs."""

from wfexec.dependencies.digests import FileHasher

# Programs find these from the name of a data file, which is of little use without them.
_INDEX_ENDINGS = (
    *(".bai", ".crai", ".csi", ".tbi", ".fai", ".gzi", ".idx", ".dict"),  # indexes of sequences and variants
    *(".amb", ".ann", ".bwt", ".pac", ".sa"),  # bwa's index
    *(".bim", ".fam"),  # PLINK's tables
    *(".dbf", ".shx", ".prj", ".cpg", ".hdr", ".ovr", ".aux.xml"),  # the parts of a map or an image
)


def indexes_beside(path: str, hasher: FileHasher) -> list[str]:
    return list(filter(is_index, hasher.companions_of(path)))


def is_index(path: str) -> bool:
    return path.endswith(_INDEX_ENDINGS)
