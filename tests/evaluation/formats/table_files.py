"""Builds workbooks, Parquet and safetensors files for the tests and the fuzzer."""

import io
import json

import safetensors.numpy


def encode_workbook(table, **options):
    file = io.BytesIO()
    table.to_excel(file, engine="openpyxl", **options)
    return file.getvalue()


def encode_parquet(table, **options):
    return table.to_parquet(**options)


def encode_safetensors(arrays, format_ids=json.dumps, **metadata):
    tensors = {name: array for name, array in arrays.items() if name != "ids"}
    return safetensors.numpy.save(tensors, {"ids": format_ids(arrays["ids"].tolist()), **metadata})
