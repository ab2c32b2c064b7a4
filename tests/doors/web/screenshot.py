"""Makes the picture in the manual from two months of invented mail.

python -m tests.doors.web.screenshot docs/dashboard.png
"""

import io
import random
import sys
import tempfile

from PIL import Image

from spamd.lesson import DAY
from tests.doors.web.browser import Browser
from tests.doors.web.visitor import Served
from tests.rigs import letters
from tests.rigs.site import START, Site

DESKS = ("sales", "office", "support", "accounts")
SENDERS = ("info", "team", "news", "billing", "service")
HAM = {
    "Agenda for Thursday's planning meeting": "The agenda is attached. Could we start with the budget?",
    "Re: Server maintenance on Saturday": "Thanks, that works for us. I'll tell the team tomorrow.",
    "Your order has shipped": "The parcel left our warehouse today and should reach you on Monday.",
    "Invoice for December": "Here is the invoice for December. Payment is due within thirty days.",
    "Re: Draft of the quarterly report": "I think the figures in the second table are from last year.",
    "Winter newsletter: new opening hours": "From February we open at eight. Members get a small discount.",
    "Lunch on Friday?": "Does anyone want to try the new place by the station?",
    "Your certificate expires in 14 days": "Please renew the certificate for www.example.com this week.",
}
SPAM = {
    "Final notice: confirm your account": "Your mailbox is suspended. Click here to verify your password.",
    "You have been selected for a prize": "Congratulations! Claim your cash prize at www.example.net/win",
    "Business proposal (confidential)": "Dear friend, I need urgent help to transfer two million dollars.",
    "Reach the top of every search": "We guarantee visitors at the lowest price. Reply for a free quote.",
    "Overdue payment, action required": "Kindly send the funds today to our new account to avoid a fee.",
    "Luxury watches, 90% off today": "This exclusive offer ends at midnight. Order now for free shipping!",
}


def invent(chance, number, is_spam, to):
    """Some borrow sentences from the other side, and so are hard to call."""
    own, other = (list(x.values()) for x in ((SPAM, HAM) if is_spam else (HAM, SPAM)))
    subject, opening = chance.choice(list((SPAM if is_spam else HAM).items()))
    borrowed = chance.choices((0, 1, 2, 3), (40, 16, 5, 1))[0]
    text = "\n\n".join([opening, *chance.sample(own, 3 - borrowed), *chance.sample(other, borrowed)])
    sender = f"{chance.choice(SENDERS)}@example.{chance.choice(('org', 'net'))}"
    return letters.letter(subject, text, sender, to, number)


def live(site):
    chance, number = random.Random(1), 0
    for day in range(-59, 1):
        site.clock.time = START + day * DAY - 7 * 3600
        for _ in range(chance.randint(35, 55) if day % 7 in (1, 2) else chance.randint(85, 125)):
            number += 1
            site.clock.sleep(chance.uniform(0, 350))
            is_spam, to = chance.random() < 0.36, f"{chance.choice(DESKS)}@example.com"
            raw, label = invent(chance, number, is_spam, to), "spam" if is_spam else "ham"
            if number < 40:
                site.learn(label, raw)
            elif (b"X-Spam-Flag: YES" in site.deliver(raw, to)) != is_spam and chance.random() < 0.7:
                site.service.tell(raw, label, to)
        site.catch_up()


def main(target):
    with tempfile.TemporaryDirectory() as folder:
        live(site := Site(folder))
        with Served(site) as served, Browser() as browser:
            browser.emulate(1280, 900, scale=1.5)
            browser.log_in(served)
            picture = Image.open(io.BytesIO(browser.get_screenshot_as_png()))
    picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(target, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
