"""The gate's checks as JUnit XML, which CI systems show as tests."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ranktune.report.compared import moves_lines

_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render_junit(result: Mapping[str, Any]) -> str:
    checks = result["checks"]
    failures = sum(not check["passed"] for check in checks)
    counts = {"tests": str(len(checks)), "failures": str(failures), "errors": "0"}
    suites = Element("testsuites", counts)
    suite = SubElement(suites, "testsuite", counts, name="ranktune gate")
    for check in checks:
        case = SubElement(suite, "testcase", classname="ranktune.gate", name=check["name"])
        lines = [check["message"]]
        if check["name"] == result["metric"]:
            lines += moves_lines("Worst queries", result["lost"])
        if check["passed"]:
            SubElement(case, "system-out").text = check["message"]
        else:
            SubElement(case, "failure", message=check["message"]).text = "\n".join(lines)
    indent(suites)
    text = tostring(suites, encoding="utf-8", xml_declaration=True).decode()
    return _FORBIDDEN_IN_XML.sub("\ufffd", text) + "\n"
