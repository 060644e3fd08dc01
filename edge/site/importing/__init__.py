"""Takes people from a spreadsheet, and writes them as one. `plan.plan_import` is the way in."""
