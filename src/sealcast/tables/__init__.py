"""Reads tables as people save them (CSV, TSV, JSON Lines, xlsx), and writes CSV that is safe to open."""

from sealcast.tables.headers import Column, Renames
from sealcast.tables.reader import read_table
from sealcast.tables.table import YES_NO, Table
from sealcast.tables.writer import csv_bytes, write_csv

__all__ = ["YES_NO", "Column", "Renames", "Table", "csv_bytes", "read_table", "write_csv"]
