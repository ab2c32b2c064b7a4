#!/usr/bin/env bash
# Writes files/ anew with the programs that people use. The tests need only the result.
# Needs LibreOffice, chromium, qrencode, qpdf, zip, 7z and genisoimage.
set -euo pipefail
files=$(realpath "$(dirname "$0")/files")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

first='Claim your prize of one million today'
second='Grüße from the lottery office'
link='https://prize.example.net/claim'
office() { soffice "-env:UserInstallation=file://$work/profile" --headless --convert-to "$@" >/dev/null; }
print() { chromium --headless --no-sandbox --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
    --user-data-dir="$work/browser" --no-pdf-header-footer --print-to-pdf="$2" "$1" 2>/dev/null; }
flat() {
    printf '<?xml version="1.0" encoding="UTF-8"?><office:document xmlns:xlink="http://www.w3.org/1999/xlink"'
    for name in office text table; do printf ' xmlns:%s="urn:oasis:names:tc:opendocument:xmlns:%s:1.0"' $name $name; done
    printf ' xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"'
    printf ' xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"'
    printf ' office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.%s">' "$1"
    printf '<office:body><office:%s>%s</office:%s></office:body></office:document>' "$1" "$2" "$1"
}
one="<text:p>$first</text:p>"
two="<text:p><text:a xlink:href=\"$link\">$second</text:a></text:p>"
row() { echo "<table:table-row><table:table-cell>$1</table:table-cell></table:table-row>"; }
flat text "$one$two" >letter.fodt
flat spreadsheet "<table:table>$(row "$one")$(row "$two")</table:table>" >sheet.fods
frame='<draw:frame svg:width="25cm" svg:height="5cm" svg:x="1cm" svg:y="1cm">'
flat presentation "<draw:page>$frame<draw:text-box>$one$two</draw:text-box></draw:frame></draw:page>" >slides.fodp
for format in pdf docx doc odt rtf; do office $format letter.fodt; done
for format in xlsx xls ods; do office $format sheet.fods; done
for format in pptx odp ppt; do office $format slides.fodp; done
gzip -9n slides.ppt

qrencode -o code.png "$link"
qrencode -t SVG --rle -o - "$link" | gzip -9n >code.svg.gz
qrencode -o bare.png prize.example.net/claim
qrencode -o wifi.png 'WIFI:T:WPA;S:office;P:secret;;'
echo "<meta charset=utf-8><p>$first<p><a href=$link>$second</a>" >page.html
echo '<img src=code.png width=100>' >code.html
print page.html printed.pdf
print code.html code.pdf
picture="<draw:frame svg:width=\"3cm\" svg:height=\"3cm\"><draw:image><office:binary-data>$(base64 -w0 code.png)"
flat text "<text:p>$picture</office:binary-data></draw:image></draw:frame></text:p>" >code.fodt
office docx code.fodt
qpdf --encrypt secret secret 256 -- letter.pdf locked.pdf

echo 'Not a program.' >Invoice.pdf.exe
zip -q -P secret locked.zip Invoice.pdf.exe
echo 'Notes.' >notes.txt
7z a packed.7z Invoice.pdf.exe notes.txt >/dev/null
7z a -psecret -mhe locked.7z Invoice.pdf.exe >/dev/null
genisoimage -quiet -J -no-pad Invoice.pdf.exe | gzip -9n >disc.iso.gz

cp ./*.{pdf,docx,doc,odt,rtf,xlsx,xls,ods,pptx,odp,png,zip,7z,gz} "$files"
