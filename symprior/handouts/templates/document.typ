#set document(date: none)
#set page(paper: "a4", margin: 2.3cm, numbering: "1")
#set text(font: ("New Computer Modern", "Libertinus Serif"), size: 11pt, lang: "en")
#set par(justify: true, leading: 0.58em, spacing: 0.95em)
#show heading: set block(above: 1.4em, below: 0.85em)
#show heading.where(level: 1): set text(size: 14.4pt)
#show heading.where(level: 2): set text(size: 12pt)

#set math.mat(row-gap: 0.6em, column-gap: 0.9em)
#set math.cases(gap: 0.5em)

#let large(formula) = $display(#formula.body)$

#let largemat(..args) = math.mat(..args.named(), ..args.pos().map(row => row.map(math.display)))

// Whatever is still too wide is scaled down, so that nothing passes the margin.
#let fit(body) = layout(room => {
  let width = measure(body).width
  if width > room.width { scale(room.width / width * 99.5%, reflow: true, box(width: width + 0.1pt, body)) } else { body }
})

#let stacked(first, ..more) = if more.pos().len() == 0 { first } else {
  set text(top-edge: 0.7em, bottom-edge: -0.2em)
  box(move(dy: 0.5em, stack(spacing: 0.2em, first, ..more)))
}

// Each row is one line of text, so that its formula, reason and number share a baseline.
#let lines(indent, ..rows) = context {
  let width(body) = measure(body).width
  let rows = rows.pos().map(((a, b, reason, number)) => (large(a), large(b), text(size: 10pt, reason), number))
  let before = calc.max(width(large(indent)), ..rows.map(row => width(row.at(0))))
  let after = calc.max(..rows.map(row => width(row.at(1))))
  set text(top-edge: "bounds", bottom-edge: "bounds")
  set par(justify: false)
  for (a, b, reason, number) in rows {
    let line = box(width: 1em + before - width(a)) + a + h(0.28em) + b
    if width(reason) > 0pt { line += h(after - width(b) + 2em) + reason }
    block(width: 100%, spacing: 0.8em, breakable: false, layout(room => {
      let tail = h(1fr) + number
      if width(line + h(1em) + number) <= room.width { line + tail } else { fit(line + h(1em) + number) }
    }))
  }
}

#let exhibit(body, caption, long: false) = block(width: 100%, spacing: 1.3em, breakable: long, align(center, {
  block(below: 0.7em, if long { text(size: 9pt, body) } else { body })
  text(size: 10pt, caption)
}))

#let tabulated(sides, header, ..cells) = {
  set par(justify: false)
  table(
    columns: sides.len(), align: sides.map(side => side + horizon), stroke: none, inset: (x: 0.55em, y: 0.5em),
    table.hline(stroke: 0.8pt),
    ..if header.len() > 0 { (table.header(..header), table.hline(stroke: 0.4pt)) },
    ..cells,
    table.hline(stroke: 0.8pt),
  )
}

#let cell(formula) = fit(text(top-edge: "bounds", bottom-edge: "bounds", large(formula)))

<% if title %>
#block(below: 1em, text(size: 17.3pt, weight: "bold")[<< title >>])
<% endif %>
<% for line in details %>
#block[<< line >>]
<% endfor %>

<< body >>
