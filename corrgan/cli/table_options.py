"""The options that settle how a text table is read, alike in every command."""

import argparse


def add_table_options(parser: argparse._ActionsContainer) -> None:
    add = parser.add_argument
    add("--separator", metavar="NAME", help="comma, semicolon, tab, bar or space")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--header", action=argparse.BooleanOptionalAction, help="whether row 1 holds names")
