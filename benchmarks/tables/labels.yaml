# Where the scored tables are, in files that come with no answer. The labels are model-labelled, from the page or
# from the reference's grid, before any reader's output was seen. Everything counts from 1.
#   table    which sheet, or which of a document's tables
#   header   the header's first and last row; the body follows it
#   last     the body's last row
#   minus    brackets mean a negative number
# For the first page of a PDF, `columns` and `rows` are the cells' edges in points, and `merged` lists the spans.
sheet-a0a05f.xlsx:
  - {table: 2, header: [5, 7], last: 16}
sheet-deb897.xlsx:
  - {table: 1, header: [10, 10], last: 38}
sheet-178aed.xlsx:
  - {table: 1, header: [1, 3], last: 56}
sheet-b8152d.xlsx:
  - {table: 1, header: [4, 4], last: 46, minus: true}
sheet-739e17.xlsx:
  - {table: 2, header: [5, 6], last: 234}
sheet-94febc.xlsx:
  - {table: 1, header: [14, 16], last: 23, minus: true}
sheet-21b00d.xlsx:
  - {table: 1, header: [4, 5], last: 50}
sheet-515a49.xlsx:
  - {table: 1, header: [5, 6], last: 30}
sheet-855790.xls:
  - {table: 2, header: [2, 3], last: 57}
sheet-6572f0.xls:
  - {table: 1, header: [9, 9], last: 367}
sheet-ae77de.xls:
  - {table: 1, header: [6, 7], last: 19}
sheet-586b94.xls:
  - {table: 1, header: [6, 8], last: 54}
sheet-5ff772.xls:
  - {table: 2, header: [3, 3], last: 156}
sheet-408f6f.xls:
  - {table: 2, header: [3, 6], last: 57}
sheet-9d3d52.ods:
  - {table: 3, header: [7, 7], last: 108}
sheet-1c9425.ods:
  - {table: 1, header: [1, 1], last: 22}
sheet-c03163.ods:
  - {table: 1, header: [1, 1], last: 8}
docx-555850.docx:
  - {table: 1, header: [3, 3], last: 37}
  - {table: 2, header: [3, 3], last: 41}
docx-91fde4.docx:
  - {table: 2, header: [1, 1], last: 58}
  - {table: 3, header: [1, 2], last: 120}
docx-aca4c4.docx:
  - {table: 1, header: [1, 1], last: 11}
  - {table: 2, header: [1, 1], last: 11}
docx-a3b66d.docx:
  - {table: 1, header: [1, 2], last: 23}
  - {table: 2, header: [1, 2], last: 23}
docx-e50415.docx:
  - {table: 1, header: [1, 2], last: 50}
  - {table: 2, header: [1, 2], last: 50}
docx-d0f064.docx:
  - {table: 2, header: [1, 1], last: 41}
  - {table: 3, header: [1, 2], last: 6}
docx-28a85f.docx:
  - {table: 1, header: [1, 2], last: 48}
  - {table: 2, header: [1, 2], last: 75}
docx-9fb97f.docx:
  - {table: 2, header: [1, 1], last: 201}
  - {table: 3, header: [1, 1], last: 332}
docx-3a7bf0.docx:
  - {table: 1, header: [1, 1], last: 50}
  - {table: 2, header: [1, 1], last: 46}
html-5c0024.html:
  - {table: 2, header: [1, 1], last: 16}
html-e32a84.html:
  - {table: 3, header: [1, 1], last: 25}
html-810e64.html:
  - {table: 1, header: [1, 1], last: 64}
  - {table: 3, header: [1, 1], last: 41}
html-042e20.html:
  - {table: 4, header: [1, 1], last: 184}
html-af01f5.html:
  - {table: 2, header: [1, 1], last: 12}
  - {table: 3, header: [1, 1], last: 7}
html-200398.html:
  - {table: 2, header: [1, 1], last: 26}
  - {table: 3, header: [1, 1], last: 25}
html-a4a9cb.html:
  - {table: 2, header: [1, 1], last: 19}
  - {table: 6, header: [1, 1], last: 9}
html-74085c.html:
  - {table: 2, header: [1, 1], last: 10}
  - {table: 3, header: [1, 1], last: 16}
html-be115d.htm:
  - {table: 1, header: [1, 2], last: 42, minus: true}
html-eb6514.html:
  - {table: 3, header: [1, 1], last: 41}
html-f5d5ca.html:
  - {table: 1, header: [2, 3], last: 32, minus: true}
html-b0a91b.html:
  - {table: 1, header: [1, 2], last: 26, minus: true}
html-19b55e.html:
  - {table: 7, header: [2, 2], last: 15}
html-11d104.html:
  - {table: 69, header: [2, 3], last: 35, minus: true}
html-cfbabe.html:
  - {table: 1, header: [1, 1], last: 38, minus: true}
html-a11ece.html:
  - {table: 53, header: [2, 3], last: 34, minus: true}
  - {table: 55, header: [2, 3], last: 11, minus: true}
html-86702b.html:
  - {table: 3, header: [1, 1], last: 13}
html-5229c9.html:
  - {table: 5, header: [1, 2], last: 27, minus: true}
pdf-12daeb.pdf:
  - header: [1, 2]
    last: 32
    columns: [95, 200, 253, 293, 324, 364, 404, 444, 484, 530, 575, 615]
    rows: [118, 171, 200, 220, 236, 253, 269, 286, 302, 319, 335, 352, 368, 385, 400, 418, 434, 451, 467, 483, 500, 516, 533, 549, 566, 582, 599, 615, 632, 648, 665, 685, 708]
pdf-bd7d9b.pdf:
  - header: [1, 1]
    last: 39
    columns: [36, 145, 292, 525, 626]
    rows: [36, 59, 73, 85, 96, 109, 121, 133, 145, 156, 169, 181, 193, 205, 217, 229, 241, 253, 265, 276, 288, 300, 312, 324, 336, 348, 360, 372, 384, 396, 409, 421, 434, 446, 458, 471, 483, 496, 508, 520]
    merged: A2:A11 B2:B5 B6:B10 B11:C11 A12:A34 C12:C25 C26:C28 C29:C30 B34:C34 A35:C35 A36:A38 B38:C38 A39:C39
pdf-1a081f.pdf:
  - header: [1, 2]
    last: 45
    columns: [70, 394, 427, 463, 503, 542]
    rows: [72, 86, 100, 113, 129, 143, 157, 172, 186, 201, 215, 229, 243, 257, 270, 286, 308, 321, 337, 351, 365, 379, 393, 407, 421, 436, 448, 462, 478, 492, 506, 520, 534, 547, 561, 577, 591, 605, 619, 633, 647, 661, 675, 690, 704, 717]
    merged: A1:A2 B1:C1 D1:E1
pdf-b43c87.pdf:
  - header: [1, 3]
    last: 50
    columns: [102, 132, 175, 230, 288, 339, 402, 450, 510]
    rows: [29, 45, 59, 74, 88, 103, 118, 133, 147, 162, 177, 191, 206, 221, 235, 250, 265, 280, 294, 309, 324, 338, 353, 368, 382, 397, 412, 427, 441, 456, 471, 485, 500, 515, 529, 544, 559, 574, 588, 603, 618, 632, 647, 662, 676, 691, 706, 721, 735, 750, 765]
    merged: A1:A2 B1:B2 C1:C2 D1:E1 F1:G1 H1:H2
pdf-e48be8.pdf:
  - header: [1, 3]
    last: 27
    columns: [18, 46, 85, 143, 233, 291, 342, 398, 453, 512, 594]
    rows: [73, 100, 124, 136, 151, 168, 183, 196, 211, 227, 243, 256, 271, 287, 303, 316, 330, 347, 362, 376, 390, 407, 422, 435, 450, 466, 482, 495]
    merged: A1:A2 B1:B2 C1:D1 E1:G1 H1:J1 A4:A7 B4:J4 A8:A11 B8:J8 A12:A15 B12:J12 A16:A19 B16:J16 A20:A23 B20:J20 A24:A27 B24:J24
pdf-7cc047.pdf:
  - header: [1, 1]
    last: 23
    columns: [68, 420, 545]
    rows: [140, 154, 174, 197, 219, 241, 268, 296, 317, 339, 367, 394, 416, 438, 454, 465, 476, 491, 520, 545, 556, 567, 583, 603]
    minus: true
pdf-c52033.pdf:
  - header: [1, 2]
    last: 43
    columns: [38, 60, 190, 236, 281, 327, 373, 419, 465, 510, 557]
    rows: [106, 118, 146, 160, 172, 184, 196, 208, 220, 232, 244, 256, 268, 280, 292, 304, 316, 328, 340, 352, 364, 376, 388, 400, 412, 424, 436, 448, 460, 472, 484, 496, 508, 520, 532, 544, 556, 568, 580, 592, 604, 616, 628, 638]
    merged: C1:F1 G1:J1 A3:J3 A15:J15 A25:J25 A34:J34
  - header: [1, 2]
    last: 8
    columns: [38, 214, 390, 557]
    rows: [670, 682, 694, 708, 720, 732, 744, 756, 766]
    merged: A1:A2
pdf-971692.pdf:
  - header: [1, 1]
    last: 3
    columns: [24, 54, 125, 220, 315, 351, 392, 446, 495, 545, 819]
    rows: [14, 53, 147, 240]
    merged: B2:B3 C2:C3
  - header: [1, 1]
    last: 4
    columns: [24, 49, 121, 220, 315, 350, 391, 445, 495, 819]
    rows: [285, 321, 390, 459, 530]
    merged: A2:A4 B2:B4
# In these articles the XML leaves a row of the header out of `thead`.
article-6d3da0.pdf:
  - {table: 1, header: [1, 1], last: 5}
article-200978.pdf:
  - {table: 2, header: [1, 2], last: 9}
  - {table: 3, header: [1, 2], last: 27}
  - {table: 4, header: [1, 2], last: 19}
