INSERT INTO invoices VALUES
  (101, 'ap@northwind.example', 'Northwind Traders', '2025-01-06', 19.99),
  (102, 'Billing@Kestrel.example', 'Kestrel Labs GmbH', '2025-03-02', 1150.10),
  (104, ' billing@kestrel.example', 'Kestrel Labs', '2025-01-15', 4.35),
  (105, 'olu@adeyemi.example', 'Olu Adeyemi', '2025-02-11', 280.00),
  (108, 'AP@NORTHWIND.EXAMPLE ', 'Northwind Group', '2025-02-20', 64.10),
  (109, 'ap@northwind.example', 'Northwind Group Ltd', '2025-02-20', -8.20);

INSERT INTO payments VALUES (1, 101, 1999), (2, 102, 50000), (3, 102, 50000), (5, 108, 1000);
