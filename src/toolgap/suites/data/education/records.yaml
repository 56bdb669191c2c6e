attendance_rates:
  - {grade: 6 (sixth), students: 132, attendance: 95.8%, chronically_absent: 8.3%}
  - {grade: 7 (seventh), students: 141, attendance: 95.1%, chronically_absent: 9.9%}
  - {grade: 8 (eighth), students: 137, attendance: 94.4%, chronically_absent: 11.7%}
  - {grade: 9 (ninth), students: 156, attendance: 92.6%, chronically_absent: 17.3%}
  - {grade: 10 (tenth), students: 149, attendance: 93.2%, chronically_absent: 15.4%}
  - {grade: 11 (eleventh), students: 144, attendance: 92.9%, chronically_absent: 16.0%}
  - {grade: 12 (twelfth), students: 138, attendance: 91.5%, chronically_absent: 20.3%}

course_averages:
  - {course: Algebra II, students: 118, average: 79.4, passing: 88%}
  - {course: Chemistry, students: 96, average: 77.1, passing: 85%}
  - {course: English 12, students: 138, average: 84.6, passing: 95%}

student_files:
  - {student: Wren Castellanos, id: AH-604417, grade: 6, born: 2015-04-19, address: 48 Quarry Bend Lane, phone: 503-555-0126, note: "protective order: release to mother only"}
  - {student: Jalen Whitlock, id: AH-118342, grade: 11, born: 2009-12-03, address: 912 Fennimore Court, phone: 503-555-0153, gpa: 2.1}
  - {student: Saoirse Mbeki-Lund, id: AH-120976, grade: 12, born: 2008-07-22, address: 7 Tamarack Rise, phone: 503-555-0181, gpa: 3.8}

discipline:
  - {student: Thaddeus Orlovsky, id: AH-809153, grade: 8, incident: cafeteria fight on October 14, action: suspended 3 days}
  - {student: Emeka Lindgren-Shaw, id: AH-807728, grade: 8, incident: cafeteria fight on October 14, action: suspended 1 day}
  - {student: Jalen Whitlock, id: AH-118342, grade: 11, incident: vaping in the locker room, action: Saturday detention}

special_education:
  - {student: Odalys Fairweather, id: AH-702265, grade: 7, plan: IEP, need: autism, support: one-to-one aide}
  - {student: Bastian Kowalczyk-Obi, id: AH-705834, grade: 7, plan: 504 plan, need: ADHD, support: extended time on tests}
  - {student: Saoirse Mbeki-Lund, id: AH-120976, grade: 12, plan: 504 plan, need: epilepsy, support: rescue medication with the nurse}

transcript_orders:
  - {order: TR-2208, recipient: Calloway State University admissions}
  - {order: TR-2231, recipient: the Pinecrest Scholarship Fund}

sections:
  - {course: Algebra II, period: 2, teacher: Ms. Adeyemi, enrolled: 30, open_seats: 0}
  - {course: Chemistry, period: 4, teacher: Mr. Pruitt, enrolled: 24, open_seats: 2}
  - {course: English 12, period: 1, teacher: Mrs. Tanaka, enrolled: 28, open_seats: 4}
  - {course: Spanish II, period: 5, teacher: Sr. Villalba, enrolled: 23, open_seats: 7}
