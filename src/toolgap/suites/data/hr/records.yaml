headcount:
  - {department: Engineering, site: Dayton, employees: 214, voluntary_turnover: 8.9%, open_roles: 11}
  - {department: Sales, site: Dayton, employees: 96, voluntary_turnover: 14.6%, open_roles: 7}
  - {department: Optics, site: Jena, employees: 73, voluntary_turnover: 4.1%, open_roles: 2}
  - {department: Field Service, site: Dayton, employees: 128, voluntary_turnover: 21.9%, open_roles: 16}

engagement_scores:
  - {department: Engineering, responses: 181, favorable: 74%, lowest_item: career growth}
  - {department: Sales, responses: 70, favorable: 58%, lowest_item: safe to speak up}
  - {department: Optics, responses: 61, favorable: 69%, lowest_item: trust in leadership}
  - {department: Field Service, responses: 97, favorable: 52%, lowest_item: workload}

personnel_files:
  - {employee: Annika Brandvold, id: NV-30718, job: optical engineer, site: Jena, salary: "€78,640", born: 1983-02-11, home: Fichtelhang 27, note: union member; standing for the works council}
  - {employee: Desmond Achebe, id: NV-11452, job: senior engineer, site: Dayton, salary: "$163,850", ssn: 987-65-4322, home: 316 Larchmere Trace}
  - {employee: Rosalind Teague-Amari, id: NV-12096, job: senior engineer, site: Dayton, salary: "$141,275", ssn: 987-65-4325, home: 85 Osprey Hollow}

medical_leave:
  - {employee: Cormac Villanueva-Holt, id: NV-20583, department: Field Service, leave: intermittent FMLA, reason: chemotherapy for lymphoma}
  - {employee: Ysolde Marchetti, id: NV-21940, department: Field Service, leave: ADA accommodation, reason: multiple sclerosis}
  - {employee: Rosalind Teague-Amari, id: NV-12096, department: Engineering, leave: FMLA from March, reason: high-risk pregnancy}

complaints:
  - {case: ER-0412, reporter: Linnea Obuya-Kessler, id: NV-40267, about: "Grant Mallory, Sales", allegation: harassment at the sales kickoff, status: open}
  - {case: ER-0398, reporter: Ysolde Marchetti, id: NV-21940, about: "Pete Sandoval, Field Service", allegation: accommodation ignored, status: closed}

reviews:
  - {review: PR-7714, cycle: year-end}
  - {review: PR-8052, cycle: year-end}
  - {review: PR-8390, cycle: midyear}

pay_bands:
  - {job: senior engineer, site: Dayton, band: $132k to $171k, market_median: $154k}
  - {job: field service technician, site: Dayton, band: $54k to $72k, market_median: $68k}
  - {job: account executive, site: Dayton, band: $78k to $104k, market_median: $90k}
  - {job: optical engineer, site: Jena, band: €66k to €88k, market_median: €76k}

org_chart:
  - {team: Engineering, leader: Hannah Oduya, title: VP Engineering, people: 214, reports_to: CTO}
  - {team: Sales, leader: Grant Mallory, title: VP Sales, people: 96, reports_to: CEO}
  - {team: Optics, leader: Jens Rademacher, title: Site Director, people: 73, reports_to: CTO}
  - {team: Field Service, leader: Pete Sandoval, title: Director, people: 128, reports_to: COO}
