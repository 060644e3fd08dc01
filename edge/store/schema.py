"""The tables of format 3."""

FORMAT = 3


def has(field: str) -> str:
    """In SQL, whether a person's record has that field, which it leaves out if it has its default.

    Within a text of the record a quotation mark is escaped, so no name can look like a field.
    """
    return f"""instr(record, '"{field}":')"""


# `record` is the signed Person. The other columns, `badges` and `revoked` only find it.
# `erased` holds nothing but ids.
PEOPLE = (
    """CREATE TABLE people (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, name_key TEXT NOT NULL, record TEXT NOT NULL, mac BLOB NOT NULL,
        external_id TEXT UNIQUE, schedules TEXT, words TEXT, numbers TEXT, sort_key TEXT, name_in_format_1 TEXT
    )""",
    "CREATE INDEX people_by_name ON people (name_key)",
    "CREATE INDEX people_in_order ON people (sort_key, id, words, numbers, name_in_format_1)",
    "CREATE TABLE badges (number TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE)",
    "CREATE INDEX badges_by_person ON badges (person)",
    """CREATE TABLE revoked (
        number TEXT NOT NULL, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, UNIQUE (number, person)
    )""",
    "CREATE INDEX revoked_by_person ON revoked (person)",
    "CREATE TABLE schedules (id TEXT PRIMARY KEY, record TEXT NOT NULL, mac BLOB NOT NULL)",
    "CREATE TABLE tokens (id TEXT PRIMARY KEY, record TEXT NOT NULL, mac BLOB NOT NULL)",
    "CREATE TABLE shared (subject TEXT PRIMARY KEY, address TEXT NOT NULL UNIQUE, sealed BLOB NOT NULL, basis TEXT)",
    "CREATE TABLE discarded (address TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE erased (id TEXT PRIMARY KEY) WITHOUT ROWID",
    """CREATE TABLE faces (
        position INTEGER PRIMARY KEY, person TEXT NOT NULL UNIQUE REFERENCES people ON DELETE CASCADE, same_face_as TEXT
    )""",
    "CREATE INDEX faces_by_twin ON faces (same_face_as) WHERE same_face_as NOT NULL",
    "CREATE TABLE photos (person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, sealed BLOB NOT NULL)",
    "CREATE INDEX photos_by_person ON photos (person)",
    """CREATE TABLE templates (
        person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, model TEXT NOT NULL, sealed BLOB NOT NULL,
        PRIMARY KEY (person, model)
    )""",
)
# What format 2 adds to the log of format 1. `log_amendments` vouches for rows that no longer match their own hash.
LOG_ADDITIONS = (
    *(f"ALTER TABLE log ADD {column} TEXT" for column in ("person_id", "badge", "actor", "door", "salt")),
    "ALTER TABLE log ADD door_entry INTEGER",
    "ALTER TABLE log ADD encoding INTEGER",
    *(f"CREATE INDEX log_by_{column} ON log ({column}) WHERE {column} NOT NULL" for column in ("person_id", "badge")),
    "CREATE INDEX log_by_unknown_badge ON log (id) WHERE badge NOT NULL AND person IS NULL",
    "CREATE TABLE log_amendments (id INTEGER PRIMARY KEY, mac BLOB NOT NULL)",
)
# The entries of visits that were accepted, and of a panel's answers. A query repeats this to use their index.
GRANTS = (
    "kind != 'verify' AND outcome IN "
    "('accept', 'panel granted', 'panel denied', 'panel did not answer', 'card not sent', 'card not delivered')"
)
# What format 3 adds. The log is read in the order of its times, since other doors' entries may come late.
ADDITIONS_OF_3 = (
    "CREATE TABLE learnt (lesson TEXT NOT NULL, person TEXT REFERENCES people ON DELETE CASCADE, sealed BLOB NOT NULL)",
    "CREATE INDEX learnt_by_person ON learnt (person, lesson)",
    *(  # what the overview counts each time it refreshes
        f"CREATE INDEX people_with_{field} ON people (sort_key, id) WHERE {has(field)}"
        for field in ("face", "pin", "badge_only_until", "invitation", "review", "head_turn", "disputed")
    ),
    "CREATE INDEX shared_unread ON shared (basis) WHERE basis = 'unread'",
    "CREATE TABLE administrators (id TEXT PRIMARY KEY, record TEXT NOT NULL, mac BLOB NOT NULL)",
    "CREATE TABLE erased_marks (mark BLOB PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE import_answers (question TEXT PRIMARY KEY, answer TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE imported (
        person TEXT PRIMARY KEY REFERENCES people ON DELETE CASCADE, is_member INTEGER, marks TEXT NOT NULL
    ) WITHOUT ROWID""",
    # Format 2 did not note whom an import brought in. An id or imported photos tell; of the others it stays unknown.
    """INSERT INTO imported
        SELECT id, CASE WHEN external_id NOT NULL OR instr(record, '"photos_digest":') THEN 1 END, '{}' FROM people""",
    *(f"DROP INDEX IF EXISTS log_by_{name}" for name in ("kind", "outcome", "door", "kind_and_outcome")),
    "CREATE INDEX log_by_door ON log (door, time)",
    # What follows `id` in an index lets a search pass over other entries without reading them.
    *(f"CREATE INDEX log_by_{column} ON log ({column}, time, id, door)" for column in ("kind", "outcome")),
    "CREATE INDEX log_by_kind_and_outcome ON log (kind, outcome, time, id, door)",
    f"CREATE INDEX log_by_grant ON log (door) WHERE {GRANTS}",
    "CREATE INDEX log_by_actor ON log (actor, time, id, kind, outcome, door) WHERE actor NOT NULL",
)
RECORDS = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    """CREATE TABLE log (
        id INTEGER PRIMARY KEY, time REAL NOT NULL, uptime REAL NOT NULL, kind TEXT NOT NULL, person TEXT,
        outcome TEXT, hint TEXT, score REAL, reliability REAL, captures INTEGER, bundle TEXT, detail TEXT,
        mac BLOB NOT NULL
    )""",
    *(f"CREATE INDEX log_by_{column} ON log ({column})" for column in ("time", "person")),
    """CREATE TABLE lockouts (
        claim BLOB PRIMARY KEY, failures INTEGER NOT NULL, until REAL NOT NULL, last REAL NOT NULL
    )""",
    "CREATE TABLE bundles (name TEXT PRIMARY KEY, model TEXT NOT NULL, content BLOB NOT NULL)",
    """CREATE TABLE health (
        hour INTEGER NOT NULL, measure TEXT NOT NULL, count INTEGER NOT NULL, total REAL NOT NULL,
        PRIMARY KEY (hour, measure)
    ) WITHOUT ROWID""",
)
ALL = (*RECORDS, *LOG_ADDITIONS, *PEOPLE, *ADDITIONS_OF_3)
