"""The options that settle how a text table is read, alike in every command."""

import argparse


def add_decimal(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")


def add_header(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether row 1 holds names"
    )
