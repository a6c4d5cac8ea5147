import fc from "fast-check";

// A fixed seed keeps CI repeatable. HEDDLE_TEST_SEED explores others.
fc.configureGlobal({ seed: Number(process.env.HEDDLE_TEST_SEED ?? 20270102) });

// No test may reach Microsoft's services. One that needs them points these at its own stand-in.
for (const service of ["FABRIC", "POWER_BI", "ONELAKE"]) process.env[`HEDDLE_${service}_URL`] = "no stand-in";
