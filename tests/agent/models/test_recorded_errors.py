"""Errors that providers really sent. GAIA_TEST_RECORDED names a folder with their exchanges.jsonl."""

import json
import os
from pathlib import Path

import pytest

from agent.models.faults import classify

# By the name of the recording: the fault's kind, and the part of the request that it blames.
EXPECTED = {
    "test_inferred_model_name_suggestion": ("retired", None),
    "test_model_name_suggestion[anthropic]": ("retired", None),
    "test_model_name_suggestion[google]": ("retired", None),
    "test_model_name_suggestion[groq]": ("retired", None),
    "test_model_name_suggestion[openai-chat]": ("retired", None),
    "test_model_name_suggestion[openai-responses]": ("retired", None),
    "test_tool_regular_error": ("retired", None),
    "test_anthropic_explicit_effort_xhigh_unsupported_model_errors": ("parameter", "thinking"),
    "test_openai_o1_mini_system_role[developer]": ("parameter", "system"),
    "test_openai_o1_mini_system_role[system]": ("parameter", "system"),
    "test_openai_responses_model_http_error": ("parameter", "temperature"),
    "test_tool_use_failed_error": ("empty", None),
    "test_tool_use_failed_error_with_text": ("empty", None),
    "test_multimodal_tool_return_matrix[direct-url-audio-openai_responses]": ("media", None),
    "test_multimodal_tool_return_matrix[tool_return_content-url-audio-openai_responses]": ("media", None),
    # Leaving out an option would cure none of these.
    "test_deepseek_responses_rejects_interleaved_function_calls": ("refused", None),
    "test_openai_responses_thinking_with_modified_history": ("refused", None),
    "test_openai_web_search_tool_model_not_supported": ("refused", None),
}


def recorded_errors():
    if not os.environ.get("GAIA_TEST_RECORDED"):
        pytest.skip("GAIA_TEST_RECORDED is not set")
    lines = Path(os.environ["GAIA_TEST_RECORDED"], "exchanges.jsonl").read_bytes().splitlines()
    for conversation in map(json.loads, lines):
        for exchange in conversation["exchanges"]:
            if exchange["status"] != 200:
                yield Path(conversation["source"]).stem, exchange


def test_every_recorded_error_is_classed_rightly():
    found = {}
    for name, exchange in recorded_errors():
        fault = classify(exchange["status"], exchange["headers"], exchange["response"])
        assert not fault.is_about_content, name
        found[name] = (fault.kind, fault.parameter)
    assert found == EXPECTED
