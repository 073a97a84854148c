from scripts.website.build import ROOT, build

build(ROOT / "site")
print(f"The site is ready. Open {ROOT / 'site' / 'index.html'}")
