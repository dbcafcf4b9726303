// The engraved pages 0.svg, 1.svg ... under a heading. Lengths in `facts` are millimetres.
#let facts = json(bytes(sys.inputs.facts))
#let mm(name) = facts.at(name) * 1mm
#let fitted(words, size) = layout(room => {
  let natural = measure(text(size: size, words)).width
  text(size: size * calc.max(calc.min(1, 0.98 * room.width / (natural + 1pt)), 0.4), words)
})

#set document(title: facts.title, author: facts.artist, date: none)
#set text(font: ("Libertinus Serif", "Noto Sans CJK JP", "FiraGO"), size: 9pt)
#set page(width: mm("width"), height: mm("height"), margin: 0mm)

#for number in range(facts.pages) {
  if number > 0 { pagebreak() }
  let above = mm("margin") + if number == 0 { mm("heading") * 0.75 } else { mm("heading") * 0.1 }
  place(top + left, dy: above, image(str(number) + ".svg", width: mm("width")))
  place(top + left, dx: mm("margin"), dy: mm("margin") * 0.8, block(width: mm("width") - 2 * mm("margin"),
    if number == 0 {
      block(height: 11mm, width: 100%, below: 0mm, align(center, fitted(facts.title, 22pt)))
      grid(columns: (auto, 1fr), gutter: 5mm, text(size: 11pt, emph("Piano, " + facts.level)),
        align(right, fitted(facts.artist, 11pt)))
    } else { align(right, move(dy: -3mm, str(number + 1))) }
  ))
}
