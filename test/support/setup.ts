import fc from "fast-check";

// A fixed seed keeps CI repeatable. HEDDLE_TEST_SEED explores others.
fc.configureGlobal({ seed: Number(process.env.HEDDLE_TEST_SEED ?? 20270102) });
