"""Verify a certificate with an independent proof checker."""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cnf", help="the .cnf file of a certificate")
    parser.add_argument("proof", nargs="?", help="its DRAT proof (the .drat file beside it)")


def run(options: argparse.Namespace) -> None:
    from activexai.whitebox.cnf.certificate import check

    certificate, fault = check(options.cnf, options.proof)
    if fault:
        sys.exit(f"activexai: {options.cnf} is NOT valid: {fault}")
    print(f"Valid. {certificate}")
