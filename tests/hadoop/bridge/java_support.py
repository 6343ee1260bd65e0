"""Builds giveway's jar, and Java programs that run with it. This needs Java 17 and Maven."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from xml.sax.saxutils import escape

HERE = Path(__file__).parent
JAR = HERE.parents[2] / "hosts" / "yarn" / "jar"
QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
LOG = """
log4j.rootLogger={level},file
log4j.logger.giveway=INFO
log4j.logger.org.apache.hadoop.yarn.server.nodemanager=ERROR
log4j.logger.org.apache.hadoop.yarn.server.resourcemanager.rmapp=ERROR
log4j.appender.file=org.apache.log4j.FileAppender
log4j.appender.file.File={folder}/hadoop.log
log4j.appender.file.layout=org.apache.log4j.PatternLayout
log4j.appender.file.layout.ConversionPattern=%d %p %c: %m%n
"""


def build(folder, sources):
    """Return a class path with the jar, Hadoop and the compiled sources."""
    shutil.copytree(JAR, folder / "jar", ignore=shutil.ignore_patterns("target"))
    _run("mvn", "-q", "-B", "-f", folder / "jar", "package")
    listing = folder / "hadoop.txt"
    _run(
        "mvn",
        "-q",
        "-B",
        "-f",
        HERE / "cluster",
        "dependency:build-classpath",
        f"-Dmdep.outputFile={listing}",
    )
    path = f"{folder}/classes:{folder}/jar/target/giveway-yarn.jar:{listing.read_text()}"
    _run(
        "javac",
        *(f"-J{flag}" for flag in QUICK),
        "-proc:none",
        "-d",
        folder / "classes",
        "-cp",
        path,
        *sources,
    )
    return path


def java(folder, *, log_level):
    """Return the start of a command that logs into the folder, and looks no name up in DNS."""
    (folder / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    (folder / "log4j.properties").write_text(LOG.format(level=log_level, folder=folder))
    return [
        shutil.which("java"),
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        f"-Djdk.net.hosts.file={folder}/hosts",
        f"-Dlog4j.configuration=file:{folder}/log4j.properties",
        f"-Djava.io.tmpdir={folder}",
    ]


def write_properties(path, properties):
    rows = (
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
        for name, value in properties.items()
    )
    replace(path, f"<configuration>\n{''.join(rows)}</configuration>\n")


def replace(path, text):
    """Write a file that another process may read at any time."""
    path.with_suffix(".draft").write_text(text)
    path.with_suffix(".draft").replace(path)


def _run(*command):
    assert shutil.which(command[0]), f"this needs {command[0]} on PATH"
    options = " ".join([*QUICK, os.environ.get("MAVEN_OPTS", "")])
    result = subprocess.run(
        command,
        env=os.environ | {"MAVEN_OPTS": options},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
