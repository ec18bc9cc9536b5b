"""Files as people save them, and files that must be refused."""

import re

import pytest

RSL = '& (executable = /bin/echo)\n  (arguments = "Zoë\nnext")\n  (max_wall_time = 5)\n  (two_phase = 1)\n'
PROGRAM = "<Executable>/bin/echo</Executable><Argument>Zoë</Argument><UserName>u</UserName>"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(job, encoding, line_end):
    for text in (RSL, job.jsdl(PROGRAM)):
        expected = job.read(text).text
        assert job.read(text.replace("\n", line_end).encode(encoding)).text == expected


@pytest.mark.parametrize(("encoding", "word"), [("ISO-8859-1", "Zoë"), ("windows-1252", "5 €"), ("Shift_JIS", "漢字")])
def test_xml_is_read_in_the_encoding_that_it_declares(job, encoding, word):
    text = job.jsdl(PROGRAM).replace("Zoë", word).replace("UTF-8", encoding)
    assert f'command ["/bin/echo", "{word}"]' in job.read(text.encode(encoding)).lines


def test_windows_1252_is_read_and_an_unknown_encoding_is_named(job):
    for text in (RSL, job.jsdl(PROGRAM)):
        assert job.read(text.encode("cp1252")).text == job.read(text).text
    assert "`klingon` is unknown" in job.refusal(job.jsdl(PROGRAM).replace("UTF-8", "klingon").encode("cp1252")).message


def test_namespace_prefixes_change_nothing(job):
    expected = job.read(text := job.jsdl(PROGRAM)).text
    assert job.read(re.sub(r"<(/?)(?=\w)", r"<\1ns7:", text).replace("xmlns=", "xmlns:ns7=")).text == expected


def test_blank_lines_above_the_declaration_are_counted(job):
    assert job.read("\n\n" + job.jsdl(PROGRAM)).left_out[0].line == 8


@pytest.mark.parametrize("spelling", ["maxWallTime", "MAX_WALL_TIME", '"maxwalltime"'])
def test_the_case_of_an_rsl_attribute_changes_nothing(job, spelling):
    expected = job.read(RSL).text
    assert job.read(RSL.replace("max_wall_time", spelling).replace("executable", "Executable")).text == expected


def test_outside_references_are_never_followed(job, service):
    doctype = f'<!DOCTYPE a SYSTEM "{service.url}/dtd" [<!ENTITY e SYSTEM "{service.url}/entity">]>'
    assert "DOCTYPE" in job.refusal(f"{doctype}<JobDefinition>&e;</JobDefinition>").message
    include = f'<include xmlns="http://www.w3.org/2001/XInclude" href="{service.url}/more"/>'
    assert "include" in job.read(job.jsdl(PROGRAM, include)).listed
    assert not service.requests


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
DOUBLINGS = "".join(f"(A{n + 1} $(A{n})#$(A{n}))" for n in range(60))
REFUSED = {
    "the file is empty": lambda: " \n",
    "no format that can be imported": lambda: "#!/bin/sh\n",
    "the root `html`": lambda: "<html/>",
    "a DOCTYPE is never read": lambda: f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e12;</a>',
    "limit of 10 MB": lambda: "&" + " " * 10**7,
    "100 elements inside one another": lambda: "<a>" * 10**6,
    "100,000 elements and attributes": lambda: "<a>" + "<b/>" * 10**6,
    "100 brackets inside one another": lambda: "&(" * 10**6,
    "100,000 words and brackets": lambda: "&(arguments=" + "a " * 10**6,
    "1,000 jobs": lambda: "&(executable=a)" + "(+(a=1)(a=2))" * 30,
    "characters that are substituted": lambda: f"&(rsl_substitution=(A0 ha){DOUBLINGS})",
    "100,000 processes": lambda: "&(executable=a)(count=1000000000)",
    "needs a number": lambda: f"&(executable=a)(count={'1' * 10**6}x)",
}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("cause", REFUSED)
def test_a_text_past_a_limit_is_refused_with_the_cause(job, cause):
    assert cause in job.refusal(REFUSED[cause]()).message
