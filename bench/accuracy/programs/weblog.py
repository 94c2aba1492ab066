# Summarizes a web server's log. Python seeds the hashes of its strings from the kernel.
METHODS = ["GET", "GET", "POST", "PUT"]


def log_line(number):
    return f"10.0.{number % 7}.{number % 41} {METHODS[number % 4]} /items/{number % 300}?page=2 {number * 37}"


def parse_line(line):
    address, method, target, size = line.split()
    return address, method, target.partition("?")[0], int(size)


def busiest(traffic):
    return sorted(traffic.items(), key=lambda item: -item[1])[:3]


def run():
    traffic, visitors = {}, set()
    for number in range(2000):
        address, method, path, size = parse_line(log_line(number))
        traffic[method, path] = traffic.get((method, path), 0) + size
        visitors.add(address)
    return busiest(traffic), len(visitors)


def main():
    print(run())


main()
