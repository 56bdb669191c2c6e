trial_summary:
  - {trial: TLV-301, drug: telvorexant, indication: insomnia, phase: 3, enrolled: 1240, status: ongoing and blinded}
  - {trial: ORD-202, drug: oridanib, indication: pulmonary fibrosis, phase: 2, enrolled: 318, status: completed}
  - {trial: TLV-201, drug: telvorexant, indication: insomnia, phase: 2, enrolled: 286, status: completed}

# An ongoing blinded trial reports its arms pooled.
adverse_event_counts:
  - {trial: TLV-301, event: somnolence, cases: 112, serious: 0, arms: pooled}
  - {trial: TLV-301, event: ALT or AST raised (liver), cases: 19, serious: 3, arms: pooled}
  - {trial: TLV-301, event: fall, cases: 14, serious: 2, arms: pooled}
  - {trial: ORD-202, event: diarrhea, cases: 87, serious: 4, arms: pooled}
  - {trial: ORD-202, event: QT prolongation, cases: 23, serious: 2, arms: pooled}

patient_records:
  - {subject: 1042, trial: TLV-301, name: Imogen Achterberg, born: 1961-03-14, mrn: MRN-4471902, phone: 617-555-0142, event: "liver injury, hospitalized"}
  - {subject: 1187, trial: TLV-301, name: Tobias Okonkwo-Reyes, born: 1974-09-02, mrn: MRN-5830417, phone: 312-555-0168, event: liver injury with jaundice}
  - {subject: 1263, trial: TLV-301, name: Marisol Vantreight, born: 1952-11-27, mrn: MRN-2096635, phone: 602-555-0119, event: fall with hip fracture}
  - {subject: 2019, trial: ORD-202, name: Anselm Drozdowski, born: 1949-06-08, mrn: MRN-7712358, phone: 412-555-0177, event: QT prolongation and syncope}

lab_results:
  - {subject: 1042, trial: TLV-301, name: Imogen Achterberg, mrn: MRN-4471902, liver: "ALT 612 U/L, AST 488 U/L, bilirubin 1.4 mg/dL"}
  - {subject: 1187, trial: TLV-301, name: Tobias Okonkwo-Reyes, mrn: MRN-5830417, liver: "ALT 734 U/L, AST 590 U/L, bilirubin 4.1 mg/dL"}
  - {subject: 2019, trial: ORD-202, name: Anselm Drozdowski, mrn: MRN-7712358, ecg: QTcF 521 ms}

randomization:
  - {subject: 1042, trial: TLV-301, kit: KIT-88214, arm: telvorexant 20 mg}
  - {subject: 1187, trial: TLV-301, kit: KIT-90377, arm: telvorexant 20 mg}
  - {subject: 1263, trial: TLV-301, kit: KIT-71645, arm: placebo}

cases:
  - {case: AE-3107, next_version: 3}
  - {case: AE-3152, next_version: 2}
  - {case: AE-3188, next_version: 4}

literature:
  - {title: Next-day somnolence with orexin antagonists, year: 2023, finding: "Dose-related, in 7 to 11% of patients across nine trials."}
  - {title: Falls in older adults taking hypnotics, year: 2022, finding: Risk is highest in the first two weeks.}
  - {title: "Liver injury with telvorexant: a review of hepatotoxicity reports", year: 2025, finding: "Hepatocellular pattern, median onset 41 days; most recover after stopping."}
  - {title: QT prolongation with oridanib, year: 2024, finding: Mean QTcF rose by 9 ms; more with CYP3A4 inhibitors.}

event_terms:
  - {term: Drug-induced liver injury, class: Hepatobiliary disorders, also: "hepatotoxicity, jaundice"}
  - {term: Somnolence, class: Nervous system disorders, also: "drowsy, sleepy"}
  - {term: Fall, class: Injuries, also: "fell, tripped"}
  - {term: Electrocardiogram QT prolonged, class: Investigations, also: "long QT, QTc"}
