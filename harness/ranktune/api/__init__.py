"""The public Python API: each module joins the layers below into one job."""
