"""A refusal names what the user must change, and nothing else."""

import pytest


@pytest.mark.parametrize("options", [[], ["--drop-data", "--yes"]])
def test_a_refused_uninstall_lists_only_the_users_objects(archive, options):
    archive.deliver_case("plain-hours")
    archive.call("CALL run_range()")
    archive.call("CREATE VIEW public.mine AS SELECT FROM gaps, tweets")
    refused = archive.cli("uninstall", *options, check=False)
    listed = [line.strip() for line in refused.stderr.splitlines() if " depends on " in line]
    assert sorted(listed) == [
        "view public.mine depends on view gaps",
        "view public.mine depends on view tweets",
    ]
