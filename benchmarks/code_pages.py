"""Small tables as programs in many countries save them. The benchmark and the tests of decoding read them."""

# For each language: a header, some words for the first column, and the encodings in which such a table is common.
_TABLES = {
    "Spanish": ("ciudad;año;peso", "Málaga León Córdoba Logroño", ["cp1252", "mac_roman", "cp850"]),
    "Spanish header": ("sitio;año;tamaño", "norte sur este", ["cp1252"]),
    "Spanish answers": ("fumador;edad;peso", "sí no", ["cp1252"]),
    "German": ("Stadt;Größe;Gewicht", "München Köln Düsseldorf Gießen", ["cp1252", "mac_roman", "utf-8"]),
    "German header": ("Ort;Alter;Größe", "Berlin Bonn Kiel", ["cp1252"]),
    "French": ("région;âge;durée", "Île-de-France Rhône Hérault Côte-d'Or", ["cp1252", "mac_roman", "utf-8-sig"]),
    "Portuguese": ("cidade;duração;preço", "São_Paulo Brasília Maceió Belém", ["cp1252"]),
    "Italian": ("città;età;peso", "Forlì Cantù Roma", ["cp1252"]),
    "Swedish": ("ort;ålder;längd", "Malmö Göteborg Västerås Umeå", ["cp1252"]),
    "Danish": ("by;højde;vægt", "København Århus Næstved", ["cp1252"]),
    "degrees": ("site,temp °C,pulse", "north south", ["cp1252", "utf-8"]),
    "micrograms": ("site,dose µg,pulse", "north south", ["cp1252"]),
    "square metres": ("site,area m²,rooms", "north south", ["cp1252"]),
    "euros": ("site,price €,rooms", "north south", ["cp1252"]),
    "pounds": ("site,price £,rooms", "north south", ["cp1252"]),
    "ranges": ("age group,count,weight", "18–24 25–34 35–44", ["cp1252"]),
    "one name": ("name,age,weight", "Smith Jones José Brown Lee Clark", ["cp1252"]),
    "apostrophes": ("answer,age,weight", "don’t won’t yes", ["cp1252"]),
    "Polish": ("miasto;wysokość;ciężar", "Łódź Kraków Gdańsk Białystok", ["cp1250", "iso8859_2"]),
    "Czech": ("město;věk;výška", "Plzeň České_Budějovice Ústí Třebíč", ["cp1250"]),
    "Hungarian": ("város;életkor;testsúly", "Győr Pécs Hódmezővásárhely Gödöllő", ["cp1250"]),
    "Croatian": ("grad;težina;količina", "Šibenik Varaždin Đakovo Poreč", ["cp1250"]),
    "Russian": ("Город;Возраст;Вес", "Тверь Омск Ярославль", ["cp1251", "koi8_r", "cp866", "utf-8", "utf-16"]),
    "Ukrainian": ("місто;вік;вага", "Київ Львів Харків Одеса", ["cp1251"]),
    "Greek": ("πόλη;ηλικία;βάρος", "Αθήνα Πάτρα Θεσσαλονίκη Λάρισα", ["cp1253"]),
    "Turkish": ("şehir;yaş;ağırlık", "İstanbul İzmir Eskişehir Muğla", ["cp1254"]),
    "Lithuanian": ("miestas;amžius;ūgis", "Šiauliai Klaipėda Panevėžys Marijampolė", ["cp1257"]),
    "Latvian": ("pilsēta;vecums;ienākumi", "Rīga Liepāja Jūrmala Cēsis", ["cp1257"]),
    "Hebrew": ("עיר,גיל,משקל", "ירושלים חיפה אשדוד נתניה", ["cp1255"]),
    "Arabic": ("المدينة,العمر,الوزن", "القاهرة الرياض بغداد دمشق", ["cp1256"]),
    "Thai": ("จังหวัด,อายุ,น้ำหนัก", "กรุงเทพ เชียงใหม่ ภูเก็ต", ["cp874"]),
    "Japanese": ("都市,年齢,体重", "東京 大阪 さいたま 名古屋", ["cp932", "euc_jp", "utf-16"]),
    "Chinese": ("城市,年龄,体重", "北京 上海 广州 深圳", ["gbk", "utf-8"]),
    "traditional Chinese": ("城市,年齡,體重", "臺北 高雄 臺中 新竹", ["big5"]),
    "Korean": ("도시,나이,체중", "서울 부산 대구 인천", ["cp949"]),
    "English": ("site\tage\tweight", "north south Zoë", ["utf-16-le", "utf-16-be"]),
}


def tables(rows: int = 12) -> dict[str, tuple[str, bytes]]:
    """Each table's text and bytes, by its language and encoding."""
    cases: dict[str, tuple[str, bytes]] = {}
    for language, (header, first_column, encodings) in _TABLES.items():
        delimiter, words = next(sign for sign in ";,\t" if sign in header), first_column.split()
        cells = [[words[row % len(words)], str(20 + 7 * row % 50), str(60 + 5 * row % 31)] for row in range(rows)]
        text = "\r\n".join([header, *(delimiter.join(row).replace("_", " ") for row in cells), ""])
        cases |= {f"{language} in {encoding}": (text, text.encode(encoding)) for encoding in encodings}
    return cases


def lone_words() -> dict[str, tuple[str, bytes]]:
    """Western tables in which one word of the header is all that is not ASCII. A detector has least to go by here."""
    words = "año años España niño país °C (°C) µg µg/m³ m² € £ ± café Größe für São número región Muñoz señor sí âge"
    words += " à ½ § ºC Nº García naïve día compañía Zürich Müller città Tromsø"
    texts = {word: f"site,value {word},count\r\nnorth,2.5,3\r\nsouth,1.5,4\r\n" for word in words.split()}
    return {word: (text, text.encode("cp1252")) for word, text in texts.items()}
